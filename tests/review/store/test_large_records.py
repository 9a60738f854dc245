"""Records of many files: the store grows in step with them, and they still count whole or not at all."""

import base64
import subprocess
import tracemalloc
import zlib
from dataclasses import replace

import pytest

from forge_hooks.git.repository import Repository
from forge_hooks.review.records import record as record_format
from forge_hooks.review.records.envelope import MAX_LINK_BYTES, Envelope, decode_link, encode_link, signed_message
from forge_hooks.review.records.record import COMPRESSED_START
from forge_hooks.review.store import files as store_files
from forge_hooks.review.store import layout
from forge_hooks.review.store.reader import Store, known_tips
from forge_hooks.util import sshsig
from forge_hooks.util.sshkeys import key_from_line
from tests.review.team import forge, records_in


def many_files(count):
    return {f"many/{number}.txt": f"{number}\n" for number in range(count)}


@pytest.fixture
def team(team, monkeypatch):
    monkeypatch.setattr(layout, "MAX_FILES_WITHOUT_LINKS", 3)
    team.branch("work", many_files(4))
    return team


def copies_and_links(checkout):
    files = sorted(checkout.path.glob("v1/*/*/*/*"))
    links = [file for file in files if decode_link(file.read_bytes())]
    return [file for file in files if file not in links], links


def test_approval_with_links_counts_only_as_a_whole(team):
    assert "Published" in team.try_sign("approve").out
    assert [*map(len, copies_and_links(team.store_checkout()))] == [1, 3] and len(records_in(team.server)) == 1
    team.branch("part", many_files(3))
    team.is_refused("review-stale")
    team.lands("work:main")


def test_many_new_trees_are_stored_as_a_pack(team):
    team.work.commit(many_files(900))
    team.approve("--no-push")
    assert "packs: 1" in team.work.git("count-objects", "-v")
    team.work.git("fsck", "--strict")
    assert team.work.check("--range", "main..work").code == 0


def test_rejection_is_filed_in_full_where_it_blocks(team):
    team.reject("many/2.txt:1:no", "--no-push")
    team.work.git("switch", "forge-reviews")
    [blocking] = (team.work.path / layout.shard_of("many/2.txt")).iterdir()
    copies, links = copies_and_links(team.work)
    assert blocking in copies
    blocking.write_bytes(links[0].read_bytes())
    team.work.git("commit", "--all", "--amend", "--no-edit")
    assert "not filed in full" in team.is_refused("review-record-invalid", "forge-reviews").text


def test_link_is_protected_like_a_record_and_put_back(team):
    team.approve()
    store = team.store_checkout()
    copies_and_links(store)[1][0].unlink()
    store.commit()
    team.is_refused("review-record-removed", "forge-reviews", repo=store)
    with team.unguarded():
        store.git("push")
    assert "published 1 record" in forge(team.clone(), "review", "sync").out
    assert "warning" not in team.lands().text


def test_link_to_nothing_is_refused(team):
    team.approve("--no-push")
    team.work.git("switch", "forge-reviews")
    copies_and_links(team.work)[1][0].write_bytes(encode_link("1" * 40))
    team.work.git("commit", "--all", "--amend", "--no-edit")
    team.is_refused("review-record-invalid", "forge-reviews")
    assert len(encode_link("1" * 64)) <= MAX_LINK_BYTES


def test_record_too_large_for_an_envelope_is_compressed(team, monkeypatch):
    monkeypatch.setattr(record_format, "_MAX_PLAIN_BYTES", 500)
    team.approve()
    assert [envelope.payload.startswith(COMPRESSED_START) for envelope in records_in(team.server)] == [True]
    team.lands()


def test_record_too_large_even_then_names_a_way_out(team, monkeypatch):
    monkeypatch.setattr(record_format, "_MAX_PLAIN_BYTES", 500)
    monkeypatch.setattr(record_format, "_MAX_UNPACKED_BYTES", 600)
    result = team.try_sign("approve")
    assert result.code == 2 and "folder by folder: forge-hooks review approve" in result.err


@pytest.mark.parametrize(
    ("data", "cause"), [(zlib.compress(bytes(33 << 20)), "32 MiB"), (b"junk", "damaged")], ids=["bomb", "junk"]
)
def test_bad_compressed_data(data, cause):
    with pytest.raises(ValueError, match=cause):
        record_format.decode_record(record_format.COMPRESSED_START + base64.b64encode(data) + b'"}')


def test_a_record_of_countless_values_is_refused_before_it_is_parsed():
    packed = base64.b64encode(zlib.compress(b'{"files":[' + b"[]," * 1_000_000 + b"[]]}"))
    with pytest.raises(record_format.TooLargeError, match="values"):
        record_format.decode_record(COMPRESSED_START + packed + b'"}')


def test_records_of_an_unlisted_key_are_not_all_kept_in_memory(team, keys, monkeypatch):
    team.approve("--no-push")
    repo, path = Repository(team.work.path), "many/0.txt"
    [approval] = Store(repo, known_tips(repo)).about(path, "approve-")
    team.work.git("switch", "forge-reviews")
    key = keys / "spare"
    signer = key_from_line(key.with_suffix(".pub").read_text().strip()).fingerprint
    for number in range(8):
        payload = record_format.encode_record(replace(approval.record, signer=signer, reason=str(number) * 1_000_000))
        command = ["ssh-keygen", "-q", "-Y", "sign", "-n", sshsig.NAMESPACE, "-f", key]
        signature = subprocess.run(command, input=signed_message(payload), capture_output=True, check=True).stdout
        envelope = Envelope.of(payload, sshsig.unarmour(signature))
        (team.work.path / layout.location_of(envelope, path)).write_bytes(envelope.encode())
    team.work.commit()
    monkeypatch.setattr(store_files, "_MAX_STRANGERS_BYTES", 1 << 20)
    repo = Repository(team.work.path)
    store = Store(repo, known_tips(repo))
    store.add_reviewers([approval.record.signer])
    tracemalloc.start()
    assert sum(1 for _ in store.about(path, "approve-")) == 9
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 10_000_000  # All of them would take 16 MB.
    remaining = [envelope.id for envelope in store.about(path, "approve-", needs_strangers=False)]
    assert approval.id in remaining and len(remaining) <= 3
