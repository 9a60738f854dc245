"""Signs a shared policy."""

from contextlib import suppress
from pathlib import Path

import tomlkit

from forge_hooks.errors import PolicyError, UsageError
from forge_hooks.git.repository import Repository
from forge_hooks.git.trees import entry_at
from forge_hooks.policy.edit import new_id
from forge_hooks.policy.guards import POLICY_FILE, SHARED_FILE
from forge_hooks.policy.join import Document
from forge_hooks.policy.load import decode_policy, parse_policy, read_policy_file, refuse_oversized
from forge_hooks.policy.lookup import read_entry
from forge_hooks.policy.model import POLICY_VERSION
from forge_hooks.policy.shared_validation import NAMESPACE, validate_shared
from forge_hooks.review.records.keys import SigningKey
from forge_hooks.util import sshsig
from forge_hooks.util.files import write_atomically


def sign_policy(repo: Repository | None, name: str, key: SigningKey) -> int:
    """Raise the file's `serial`, write its signature beside it, and return the new serial."""
    file = Path(name).resolve()
    if file.name == POLICY_FILE or file.match(SHARED_FILE):
        fix = "sign shared.toml, at the root of the shared policy's own repository"
        raise UsageError(f"{name} is part of one repository's policy", fix)
    data = read_policy_file(file, name)
    if data is None:
        raise UsageError(f"there is no policy file {name}", "check its path")
    text, present, committed = decode_policy(data, name), parse_policy(data, name), _committed(repo, file)
    validate_shared(present | {"serial": present.get("serial") or 1}, text, name)
    # The committed version counts too, so that going back to an earlier text is still an update.
    serial = max(each["serial"] if type(each.get("serial")) is int else 0 for each in (present, committed)) + 1
    # Git may convert line ends, so the signed form has the ones that it stores.
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    added: Document = {} if "version" in present else {"version": POLICY_VERSION}
    # Repositories know the policy by its `id`, so it keeps the one that it was first signed with.
    if "id" not in present and (policy_id := committed.get("id") if "serial" in committed else new_id()):
        added["id"] = policy_id
    if "serial" in present:
        document["serial"] = serial
    else:
        added["serial"] = serial
    content = (tomlkit.dumps(added) + tomlkit.dumps(document)).encode()
    refuse_oversized(len(content), name)
    signature = sshsig.armour(key.sign(content, NAMESPACE))
    write_atomically(file, content)
    write_atomically(Path(f"{file}.sig"), signature)
    return int(serial)


def _committed(repo: Repository | None, file: Path) -> Document:
    if repo and repo.work_dir and file.is_relative_to(root := repo.work_dir.resolve()):
        path = file.relative_to(root).as_posix()
        with suppress(PolicyError):
            return parse_policy(read_entry(repo, entry_at(repo, repo.head(), path), path) or b"", path)
    return {}
