"""Decides which files to withhold from a reviewer, which may send what it reads to another machine."""

from forge_hooks.git.repository import Repository
from forge_hooks.policy.model import Policy
from forge_hooks.secrets.search import MAX_SEARCHED_BYTES, has_secret
from forge_hooks.util.globs import Globs

_NAMES = (
    "**/{.env,.env.*,*.env,.envrc,.netrc,_netrc,.npmrc,.pypirc,.pgpass,.htpasswd,.git-credentials}",
    "**/*.{pem,key,p8,p12,pfx,jks,keystore,kdbx,ppk,tfvars,tfstate}",
    "**/id_{rsa,dsa,ecdsa,ed25519}{,_sk}",
    "**/{,.,*-,*_,*.}{secret,secrets,credentials}.{json,yaml,yml,toml,ini,txt,xml,properties}",
    "**/.aws/credentials",
    "!**/*.{example,sample,template,dist}",
)


class SecretFilter:
    """Recognises files that probably contain secrets, by well-known names and the policy's forbidden paths."""

    def __init__(self, policy: Policy) -> None:
        self._name_patterns = Globs(_NAMES, ignore_case=True), Globs(policy.scope.forbidden, ignore_case=True)

    def has_secret_name(self, path: str) -> bool:
        return any(globs.matches(path) for globs in self._name_patterns)


def may_hold_secret(repo: Repository, path: str, blob: str) -> bool:
    """Whether the content has a secret, or is too large to search for one."""
    return repo.size(blob) > MAX_SEARCHED_BYTES or has_secret(path, repo.read(blob))
