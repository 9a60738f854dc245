"""The record format, which every later release has to read."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_hooks.git.objects import FILE, decode_name
from forge_hooks.git.repository import Repository
from forge_hooks.policy.model import Policy
from forge_hooks.review.records.delta import parse_deltas
from forge_hooks.review.records.envelope import Envelope, decode_envelope, signed_message
from forge_hooks.review.records.keys import find_key
from forge_hooks.review.records.record import Edit, NewerFormatError, Record, Version, decode_record, encode_record
from forge_hooks.review.store import layout
from forge_hooks.review.store.deltas import StoredDeltas
from forge_hooks.review.store.push_rules import check_store_update
from tests.review.team import forge, records_in

# Written by the first release: a rejection, a waiver, an answer, a reopening and two approvals, by three kinds of key.
FROZEN = Path(__file__).with_name("version-1.bundle")
# By the same release: three approvals of branches that rewrite each other, the upper two with `via`.
FROZEN_STACK = Path(__file__).with_name("version-1-stack.bundle")
# Each branch has one record in a form that came with version 2. The tip of main is a squash that needs its delta.
FROZEN_2 = Path(__file__).with_name("version-2.bundle")
# An approval of a forbidden file's removal, whose old version is masked.
FROZEN_4 = Path(__file__).with_name("version-4.bundle")
FROZEN_3 = Path(__file__).with_name("version-3.bundle")
EDIT = Edit(None, Version(FILE, "1" * 64, "2" * 40))


def record(files=None, signer="SHA256:" + "A" * 43):
    return Record(
        kind="approve", repository="x", target="main", base=None, signer=signer, time=1, files=files or {"a": EDIT}
    )


def test_store_of_the_first_release_still_counts(repo):
    repo.git("fetch", "--update-head-ok", FROZEN, "refs/heads/*:refs/heads/*")
    assert forge(repo, "check", "--range", "main..work", "--format", "json").json["findings"] == []
    records = records_in(repo)
    assert len(records) == 6 and all(encode_record(item.record) == item.payload for item in records)
    opened = Repository(repo.path)
    assert {item.severity for item in check_store_update(opened, None, opened.ref(layout.STORE_REF), Policy())} == {
        "warning"
    }
    repo.git("update-ref", layout.STORE_REF, "forge-reviews~1")
    assert forge(repo, "check", "--range", "main..work").refused("review-missing")


def test_a_masked_approval_of_version_3_still_counts(repo):
    repo.git("fetch", "--update-head-ok", FROZEN_3, "refs/heads/*:refs/heads/*")
    [signed] = records_in(repo)
    assert signed.record.format_version == 3 and encode_record(signed.record) == signed.payload
    assert forge(repo, "check", "--range", "main..work", "--format", "json").json["review"]["approvers"] == ["lead"]


def test_records_on_a_reviewers_behalf_of_version_4_still_count(repo):
    repo.git("fetch", "--update-head-ok", FROZEN_4, "refs/heads/*:refs/heads/*")
    records = records_in(repo)
    assert sorted(item.record.kind for item in records) == ["approve", "approve", "dismiss", "reject"]
    assert all(item.record.format_version == 4 and encode_record(item.record) == item.payload for item in records)
    report = forge(repo, "check", "--range", "main..work", "--format", "json").json
    assert report["findings"] == [] and report["review"]["approvers"] == ["ana (via hub)"]


def test_stacked_approvals_of_the_first_release_still_apply(repo):
    repo.git("fetch", "--update-head-ok", FROZEN_STACK, "refs/heads/*:refs/heads/*")
    records = records_in(repo)
    assert sorted(bool(item.record.via) for item in records) == [False, True, True]
    assert all(encode_record(item.record) == item.payload for item in records)
    repo.git("update-ref", "refs/heads/main", "middle")
    assert forge(repo, "check", "--range", "main..upper", "--format", "json").json["findings"] == []
    repo.git("update-ref", layout.STORE_REF, "forge-reviews~1")
    assert forge(repo, "check", "--range", "main..upper").code == 1


@pytest.mark.parametrize("change", ["main^..main", "main..overridden", "main..linked", "main..compressed"])
def test_deltas_overrides_links_and_compressed_records_still_count(repo, change):
    repo.git("fetch", "--update-head-ok", FROZEN_2, "refs/heads/*:refs/heads/*")
    assert forge(repo, "check", "--range", change, "--target", "main").code == 0
    repo.git("update-ref", "-d", layout.STORE_REF)
    assert forge(repo, "check", "--range", change, "--target", "main").refused("review-missing")


def test_a_stored_delta_still_rebuilds_its_content(repo):
    repo.git("fetch", "--update-head-ok", FROZEN_2, "refs/heads/*:refs/heads/*")
    opened = Repository(repo.path)
    [lost] = [
        delta.new
        for delta in parse_deltas(repo.git("log", "--format=%B", layout.STORE_REF))
        if not opened.kind(delta.new)
    ]
    rebuilt = StoredDeltas(opened, [opened.ref(layout.STORE_REF)]).rebuild(
        lost, [opened.read(repo.git("rev-parse", "main:packages"))]
    )
    assert opened.blob_id(rebuilt) == lost


def test_no_byte_of_an_envelope_can_change_unnoticed(keys):
    key = find_key(None, str(keys / "lead"))
    payload = encode_record(record(signer=key.public.fingerprint))
    data = Envelope.of(payload, key.sign(signed_message(payload))).encode()
    decode_envelope(data).verify()
    for at in range(len(data)):
        for changed in (bytes([data[at] ^ 1]), b"", b" " + data[at : at + 1]):
            with pytest.raises(ValueError):
                decode_envelope(data[:at] + changed + data[at + 1 :]).verify()


def test_record_cannot_claim_another_signer(keys):
    payload = encode_record(record(signer=find_key(None, str(keys / "lead")).public.fingerprint))
    with pytest.raises(ValueError, match="another key"):
        Envelope.of(payload, find_key(None, str(keys / "bot")).sign(signed_message(payload))).verify()


@given(st.binary(min_size=1).filter(lambda raw: b"\0" not in raw) | st.sampled_from([b"%41", b"%", b"%FF\xff"]))
def test_any_name_is_stored_as_plain_unicode(raw):
    original = record({decode_name(raw): EDIT})
    payload = encode_record(original)
    json.loads(payload)["files"][0]["path"].encode()
    assert decode_record(payload) == original


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"time":1', '"time":1,"time":2', "twice"),
        ('"time":1', '"time":true', "`time`"),
        ('"time":1', '"time":1,"extra":1', "exactly the fields"),
        ('"time":1', '"time":' + "[" * 200_000, "nested too deeply"),
        ('"approve"', '"reject"', "has findings"),
        ('"approve"', '"waive"', "closes findings"),
        ('"approve"', '"override"', "has format version 2"),
        ('"version":1', '"version":2', "has format version 1"),
        ('1,"kind":"approve"', '2,"kind":"override"', "needs a reason"),
        ('"path":"a"', '"path":"%61"', "escaped wrongly"),
        ('"path":"a"', '"path":"\\udcff"', "`name`"),
        ('"100644"', '"40000"', "mode"),
        ('"base":null', '"base":"--all"', "`base`"),
    ],
    ids=lambda text: text[:20],
)
def test_malformed_payloads(old, new, cause):
    with pytest.raises(ValueError, match=cause):
        decode_record(encode_record(record()).replace(old.encode(), new.encode()))


@pytest.mark.parametrize(("kind", "version"), [("approve", 1), ("override", 2)])
def test_a_record_with_a_reason_is_written_in_the_oldest_format_that_can_hold_it(kind, version):
    original = replace(record(), kind=kind, reason="the site is down")
    payload = encode_record(original)
    assert json.loads(payload)["version"] == version and decode_record(payload) == original


def test_newer_format_says_so():
    with pytest.raises(NewerFormatError, match="newer forge-hooks"):
        decode_record(b'{"version":5}')


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["path", "old", "new"]), inner),
    max_leaves=5,
)


@given(st.sampled_from(sorted(json.loads(encode_record(record())))), json_values)
def test_any_value_in_any_field_is_kept_or_refused(field, value):
    document = json.loads(encode_record(record())) | {field: value}
    with suppress(ValueError):
        assert json.loads(encode_record(decode_record(json.dumps(document).encode()))) == document
