"""Keeps a change's secrets out of what a reviewer signs and sees."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

from forge_hooks.review.records.masking import masked, with_versions
from forge_hooks.review.records.record import Record, Version, is_masked
from forge_hooks.review.workflow.request import ReviewRequest
from forge_hooks.secrets.keys import private_keys_in
from forge_hooks.secrets.model import Secret
from forge_hooks.secrets.names import is_credential_file
from forge_hooks.secrets.search import MAX_SEARCHED_BYTES, secrets_in, text_of
from forge_hooks.util.globs import Globs
from forge_hooks.util.text import redact

_LINE_OF_KEY = re.compile(r"[A-Za-z0-9+/]{32,}")


class ChangeSecrets:
    """The secrets in the files of one change, each version searched once."""

    def __init__(self, request: ReviewRequest) -> None:
        self._request = request
        self._forbidden = Globs(request.policy.scope.forbidden, ignore_case=True)
        self._found: dict[tuple[str, Version], list[Secret]] = {}

    def of_versions(self, path: str, versions: Iterable[Version | None]) -> list[Secret]:
        return [secret for version in dict.fromkeys(versions) if version for secret in self._search(path, version)]

    def is_sensitive(self, path: str, version: Version | None) -> bool:
        """Whether the content is forbidden, is named like `.env`, has a secret, or is too large to tell."""
        if version is None or is_masked(version):
            return False
        if self._forbidden.restricts(path) or is_credential_file(path):
            return True
        return self._is_too_large(version) or bool(self._search(path, version))

    def mask(self, record: Record) -> Record:
        """Content is masked under every path, since a rename can take a secret to a name that is not searched."""
        versions = ((path, each) for path, edit in record.files.items() for each in (*edit, *record.via.get(path, ())))
        sensitive = {version.sha256 for path, version in versions if version and self.is_sensitive(path, version)}
        if not sensitive:
            return record
        return with_versions(
            record, lambda _, each: masked(each, record.repository) if each.sha256 in sensitive else each
        )

    def hide_in(self, text: str) -> str:
        """A reason or a finding, without the change's secrets or any other that its shape gives away."""
        return text and redact(without_secrets(text, [*self._all, *private_keys_in(text)]))

    @cached_property
    def _all(self) -> list[Secret]:
        paths = (file.path for file in self._request.change.files)
        return [secret for path in paths for secret in self.of_versions(path, self._request.edit(path))]

    def _is_too_large(self, version: Version) -> bool:
        return self._request.has_blob(version) and self._request.repo.size(version.object_id) > MAX_SEARCHED_BYTES

    def _search(self, path: str, version: Version) -> list[Secret]:
        if (path, version) not in self._found:
            content = None if self._is_too_large(version) else self._request.review.pending.contents.read(version)
            self._found[path, version] = secrets_in(path, text_of(content or b""))
        return self._found[path, version]


@lru_cache(maxsize=1)
def secrets_of(request: ReviewRequest) -> ChangeSecrets:
    return ChangeSecrets(request)


def without_secrets(text: str, secrets: Iterable[Secret]) -> str:
    """The text with `***` for each of these secrets, and for each line of one that is a key."""
    values = sorted((secret.value for secret in secrets), key=len, reverse=True)
    for value in values:
        text = text.replace(value, "***")

    def is_secret(word: str) -> bool:
        # In a string of source code, the `n` of a `\n` comes first.
        return any(word[1:] in value for value in values) or any(private_keys_in(word))

    return _LINE_OF_KEY.sub(lambda word: "***" if is_secret(word[0]) else word[0], text) if values else text
