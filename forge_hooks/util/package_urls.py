"""Package URLs. Only some outputs show them, so each is spelled, and the library imported, when it is asked for."""

import re
from typing import NamedTuple


class PackageId(NamedTuple):
    """What a package URL is made of."""

    purl_type: str
    name: str
    version: str

    @property
    def purl(self) -> str | None:
        """None if the name is not that of a package."""
        name = self.name.replace(":", "/") if self.purl_type == "maven" else self.name
        if not re.fullmatch(r"@?\w[\w./~-]*", name, re.ASCII):
            return None
        from packageurl import PackageURL

        namespace, _, base = name.rpartition("/")
        plain_version = self.version if re.fullmatch(r"[\w.+!-]+", self.version, re.ASCII) else None
        return PackageURL(self.purl_type, namespace or None, base, plain_version).to_string() if base else None

    @classmethod
    def of_purl(cls, purl: str) -> "PackageId":
        """Raises ValueError if it is not a package URL."""
        from packageurl import PackageURL

        url = PackageURL.from_string(purl)
        return cls(url.type, "/".join(filter(None, (url.namespace, url.name))), url.version or "")
