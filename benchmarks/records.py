"""Real, signed review records, written straight to the store, which is far faster than `review approve`."""

from collections.abc import Iterable
from pathlib import Path

from benchmarks.repositories import add_reviewer, commit_script, import_commits, run
from forge_hooks.review.records.envelope import Envelope, signed_message
from forge_hooks.review.records.keys import SigningKey
from forge_hooks.review.records.record import Edit, Record, encode_record
from forge_hooks.review.store import layout


def require_review(folder: Path) -> str:
    """Commit a policy with one reviewer. Returns the file of their private key."""
    key_file = add_reviewer(folder, "lead")
    run(folder, "git", "commit", "--no-verify", "-m", "Require review", "forge-hooks.toml")
    return key_file


def signed_approval(key: SigningKey, base: str, files: dict[str, Edit]) -> Envelope:
    signer = key.public.fingerprint
    payload = encode_record(
        Record(
            kind="approve",
            repository="benchmark",
            target="main",
            base=base,
            signer=signer,
            time=1700000000,
            files=files,
        )
    )
    return Envelope.of(payload, key.sign(signed_message(payload)))


def add_to_store(folder: Path, envelopes: Iterable[Envelope]) -> None:
    """With one commit for each record."""
    files = (dict.fromkeys(layout.locations_of(envelope), envelope.encode().decode()) for envelope in envelopes)
    tip = run(folder, "git", "for-each-ref", "--format=%(objectname)", layout.STORE_REF)
    import_commits(folder, (commit_script(layout.STORE_REF, each, "" if at else tip) for at, each in enumerate(files)))
