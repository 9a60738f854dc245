"""The review gate with many records in the store, and what a fresh clone pays to read them."""

import base64
import hashlib
import shutil
import sys
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from benchmarks.measure import Case, Command, Maker, floor
from benchmarks.records import add_to_store, require_review, signed_approval
from benchmarks.repositories import (
    PROGRAM,
    add_commits,
    commit_script,
    create,
    import_commits,
    run,
    source_file,
    stage_edits,
)
from forge_hooks.git.objects import FILE
from forge_hooks.git.repository import Repository
from forge_hooks.review.records.envelope import Envelope, decode_envelope
from forge_hooks.review.records.keys import SigningKey, find_key
from forge_hooks.review.records.record import COMPRESSED_START, Edit, Version
from forge_hooks.review.store.layout import STORE_REF

_FILES = 2000
_MANY_RECORDS = 100_000
_LAST_RELEASE = "c3eeb502b338"


def approved_change(folder: Path, records: int) -> Path:
    """Twenty staged, approved files. The other records are spread over all files, those twenty too."""
    create(folder, _FILES)
    key_file = require_review(folder)
    run(folder, "git", "push", "--no-verify")
    stage_edits(folder, range(0, _FILES, _FILES // 20))
    # Before the other records are there, since approving would search them all.
    run(folder, PROGRAM, "review", "approve", "--staged", "--yes", "--no-push", "--key", key_file)
    key, base = find_key(Repository(folder), key_file), run(folder, "git", "rev-parse", "HEAD")
    add_to_store(folder, (_other_approval(key, base, number) for number in range(records)))
    return folder


def _other_approval(key: SigningKey, base: str, number: int) -> Envelope:
    digests = (hashlib.sha256(str(at).encode()).hexdigest() for at in (number, number + _FILES))
    edit = Edit(*(Version(FILE, digest, digest[:40]) for digest in digests))
    return signed_approval(key, base, {source_file(number % _FILES): edit})


@cache
def _origin(scratch: Path, records: int) -> Path:
    folder = approved_change(scratch / f"review-{records}", records)
    run(folder, "git", "commit", "--no-verify", "-m", "Approved")
    return folder


@cache
def _verdict_in_clone(scratch: Path, records: int, name: str) -> Command:
    clone = scratch / f"{name}-{records}"
    run(scratch, "git", "clone", str(_origin(scratch, records)), str(clone))
    # -P keeps the current folder off the import path.
    argv = [sys.executable, "-P", "-m", "forge_hooks", "check", "--range", "HEAD^..HEAD", "--target", "main"]
    return Command(argv, clone)


def _later_verdict(records: int) -> Maker:
    def make(scratch: Path) -> Command:
        command = _verdict_in_clone(scratch, records, "clone")
        run(command.folder, *command.argv)
        return command

    return make


def _first_verdict(scratch: Path, name: str = "clone") -> Command:
    command = _verdict_in_clone(scratch, _MANY_RECORDS, name)
    return command._replace(prepare=partial(shutil.rmtree, command.folder / ".git" / "forge-hooks", ignore_errors=True))


def _second_verdict(scratch: Path) -> Command:
    first = _first_verdict(scratch)

    def after_one_verdict() -> None:
        shutil.rmtree(first.folder / ".git" / "forge-hooks", ignore_errors=True)
        run(first.folder, *first.argv)

    return first._replace(prepare=after_one_verdict)


def _first_verdict_of_last_release(scratch: Path) -> Command:
    archive, release = scratch / "release.zip", scratch / "release"
    run(Path(__file__).parents[1], "git", "archive", "--output", str(archive), _LAST_RELEASE, "forge_hooks")
    shutil.unpack_archive(archive, release)
    return _first_verdict(scratch, "release-clone")._replace(variables={"PYTHONPATH": str(release)})


def _showing_reordered(lines: int) -> Maker:
    """Each pair of lines is swapped, so the diff finds no long run in common."""

    def make(scratch: Path) -> Command:
        folder = create(scratch / f"reordered-{lines}", 1)
        add_commits(folder, [{"rows.txt": "".join(f"row {number}\n" for number in range(lines))}])
        require_review(folder)
        (folder / "rows.txt").write_text("".join(f"row {number ^ 1}\n" for number in range(lines)))
        run(folder, "git", "add", "rows.txt")
        return Command([PROGRAM, "review", "show", "--staged"], folder)

    return make


def _many_rules(count: int) -> Maker:
    """As many staged, approved files as rules, and each rule is for one of them."""

    def make(scratch: Path) -> Command:
        folder = create(scratch / f"rules-{count}", count)
        key_file = require_review(folder)
        with (folder / "forge-hooks.toml").open("a") as policy:
            policy.writelines(f'[[review.rules]]\npaths = ["src/**/file-{number}.*"]\n' for number in range(count))
        run(folder, "git", "commit", "--no-verify", "-m", "Add rules", "forge-hooks.toml")
        stage_edits(folder, range(count))
        run(folder, PROGRAM, "review", "approve", "--staged", "--yes", "--no-push", "--key", key_file)
        return Command([PROGRAM, "check"], folder)

    return make


def _approving(name: str, path: str, content: Callable[[], str]) -> Maker:
    """The approval of one new file."""

    def make(scratch: Path) -> Command:
        folder = create(scratch / name, 1)
        key_file = require_review(folder)
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(content())
        run(folder, "git", "add", path)
        argv = [PROGRAM, "review", "approve", "--staged", "--yes", "--no-push", "--key", key_file]
        return Command(argv, folder, prepare=partial(run, folder, "git", "update-ref", "-d", STORE_REF))

    return make


def _long_text() -> str:
    return f"{'a line of text ' * 3}end\n" * 3_000_000


def _counting_codeowners() -> str:
    return "".join(f"d{number}/[a-z]{{999}} @lead\n" for number in range(6000))


def _deep_codeowners() -> str:
    return "".join(f"/{number}/{'?/' * 500} @lead\n" for number in range(3000))


def _unsigned_record(scratch: Path) -> Command:
    """An approved change, and beside its approval a small file that unpacks to eleven million lists."""
    folder = approved_change(scratch / "unsigned-record", 0)
    location = run(folder, "git", "ls-tree", "-r", "--name-only", STORE_REF).split()[0]
    packed = base64.b64encode(zlib.compress(b'{"files":[' + b"[]," * 11_000_000 + b"[]]}"))
    envelope = decode_envelope(f"{run(folder, 'git', 'show', f'{STORE_REF}:{location}')}\n".encode())
    unsigned = envelope._replace(payload=COMPRESSED_START + packed + b'"}').encode().decode()
    files = {location.replace(envelope.id, "0" * 64): unsigned}
    import_commits(folder, [commit_script(STORE_REF, files, run(folder, "git", "rev-parse", STORE_REF))])
    return Command([PROGRAM, "check"], folder)


def _within_memory(work: str, ours: Maker) -> Case:
    return Case(work, ours, "floor", floor, None, megabyte_limit=300)


CASES = [
    Case("Review verdict, 2,000 rules on 2,000 files", _many_rules(2000), "200", _many_rules(200), 12, 12),
    _within_memory("`review approve`, 147 MB of text", _approving("long-text", "data.txt", _long_text)),
    _within_memory(
        "`review approve`, a CODEOWNERS of 6,000 counts",
        _approving("counts", ".gitea/CODEOWNERS", _counting_codeowners),
    ),
    _within_memory("`review approve`, a 3 MB CODEOWNERS", _approving("deep", ".github/CODEOWNERS", _deep_codeowners)),
    _within_memory("Review verdict beside an unsigned record of 32 MB unpacked", _unsigned_record),
    Case("`review show`, 6,000 reordered lines", _showing_reordered(6000), "1,500", _showing_reordered(1500), 6),
    Case(
        "A fresh clone's first verdict, 100,000 records in as many commits",
        _first_verdict,
        "release 0.1",
        _first_verdict_of_last_release,
        0.33,
    ),
    Case("A fresh clone's second verdict", _second_verdict, "its first", _first_verdict, 1),
    Case(
        "Review verdict, 20 files, 100,000 records",
        _later_verdict(_MANY_RECORDS),
        "10 records",
        _later_verdict(10),
        1.3,
    ),
]
