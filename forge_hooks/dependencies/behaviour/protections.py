"""The table of the package managers' own protections, and of their lists of exempt packages."""

from collections.abc import Callable
from typing import NamedTuple

from forge_hooks.dependencies.behaviour.strengths import (
    DAY,
    MINUTE,
    SECOND,
    Strength,
    age,
    approved,
    as_text,
    if_false,
    if_true,
    if_true_or_table,
    listed,
    ranked,
    unless_false,
)

Places = tuple[str, ...]
"""Each is a file's name and the nested keys in it, with spaces between. The first one that is set counts."""


class Manager(NamedTuple):
    name: str
    """As `packageManager` in package.json spells it."""
    ecosystem: str
    lockfiles: tuple[str, ...]
    manifests: tuple[str, ...]
    reads_one_file: bool = False
    """A file earlier in a setting's places hides the later ones, even if it lacks that setting."""


class Protection(NamedTuple):
    manager: Manager
    what: str
    """It completes "this turns off ..."."""
    places: Places
    strength: Strength
    default: float = 0
    default_since: tuple[int, int] | None = None
    """The version of the package manager before which it was off by default."""
    needs_lockfile: bool = False


class Exemptions(NamedTuple):
    manager: Manager
    what: str
    places: Places
    packages: Callable[[object], list[str]] = listed


CHECKSUMS = "the check of checksums"
_AGE = "the minimum age of new versions"
_SCRIPTS = "the approval of install scripts"
_NO_SCRIPTS = "the ban on install scripts"
_TRUST = "the check for lost provenance"
_SOURCES = "the limit on packages from git and URLs"
_LOCKFILE = "the use of the lockfile"
_SIGNATURES = "the check of signatures"

_NODE = ("package.json",)
_NPM = Manager("npm", "npm", ("package-lock.json", "npm-shrinkwrap.json"), _NODE)
_PNPM = Manager("pnpm", "npm", ("pnpm-lock.yaml",), _NODE)
_YARN = Manager("yarn", "npm", ("yarn.lock",), _NODE)
_BUN = Manager("bun", "npm", ("bun.lock", "bun.lockb"), _NODE)
_READS_NPMRC = Manager("", "npm", (*_NPM.lockfiles, *_PNPM.lockfiles, *_YARN.lockfiles, *_BUN.lockfiles), _NODE)
_DENO = Manager("deno", "npm", ("deno.lock",), ("deno.json", "deno.jsonc"))
_UV = Manager("uv", "pypi", ("uv.lock",), ("pyproject.toml",), reads_one_file=True)
_POETRY = Manager("poetry", "pypi", ("poetry.lock",), ("pyproject.toml",))
_PDM = Manager("pdm", "pypi", ("pdm.lock",), ("pyproject.toml",))
_PIXI = Manager("pixi", "conda", ("pixi.lock",), ("pixi.toml", "pyproject.toml"))
_CARGO = Manager("cargo", "cargo", ("Cargo.lock",), ("Cargo.toml",))
_BUNDLER = Manager("bundler", "gem", ("Gemfile.lock", "gems.locked"), ("Gemfile", "gems.rb"))
_COMPOSER = Manager("composer", "composer", ("composer.lock",), ("composer.json",))
_GRADLE = Manager("gradle", "maven", ("gradle/verification-metadata.xml",), ("settings.gradle", "settings.gradle.kts"))
_NUGET = Manager("nuget", "nuget", (), ())


def _pnpm(key: str) -> Places:
    with_dashes = "".join(f"-{letter.lower()}" if letter.isupper() else letter for letter in key)
    return f"pnpm-workspace.yaml {key}", f".npmrc {with_dashes}"


def _pnpm_builds(key: str) -> Places:
    return *_pnpm(key), f"package.json pnpm {key}"


def _deno(*keys: str) -> Places:
    return tuple(f"{name} {key}" for name in _DENO.manifests for key in keys)


def _uv(*keys: str) -> Places:
    return tuple(f"{table} {key}" for table in ("uv.toml", "pyproject.toml tool uv") for key in keys)


def _pixi(*keys: str) -> Places:
    tops = ("pixi.toml", "pyproject.toml tool pixi")
    return tuple(f"{top} {name} {key}" for top in tops for name in _PIXI_TABLES for key in keys)


def _cargo(key: str) -> Places:
    return f".cargo/config {key}", f".cargo/config.toml {key}"


_YARN_CHECKSUMS = {"ignore": 0, "update": 1, "reset": 2, "throw": 2}
_WEEK = 7 * DAY
_PIXI_TABLES = ("workspace", "project")
_PDM_AGE = ("pyproject.toml tool pdm resolution exclude-newer", "pdm.toml strategy exclude-newer")
_NPM_SOURCES = ranked("all", "root", "none")
_INDEXES = ranked("unsafe-best-match", "unsafe-first-match", "first-index")

PROTECTIONS = (
    Protection(_NPM, _AGE, (".npmrc min-release-age",), age(DAY)),
    Protection(_NPM, _SCRIPTS, (".npmrc dangerously-allow-all-scripts",), if_false, 1),
    Protection(_NPM, _SCRIPTS, (".npmrc strict-allow-scripts",), if_true),
    Protection(_NPM, _SOURCES, (".npmrc allow-git",), _NPM_SOURCES, 2, (12, 0)),
    Protection(_NPM, _SOURCES, (".npmrc allow-remote",), _NPM_SOURCES, 2, (12, 0)),
    Protection(_NPM, _LOCKFILE, (".npmrc package-lock",), if_true, 1, needs_lockfile=True),
    Protection(_READS_NPMRC, _NO_SCRIPTS, (*_pnpm("ignoreScripts"), "bunfig.toml install ignoreScripts"), if_true),
    Protection(_PNPM, _AGE, _pnpm("minimumReleaseAge"), age(MINUTE), DAY, (11, 0)),
    Protection(_PNPM, _AGE, _pnpm("minimumReleaseAgeStrict"), if_true, 1),
    Protection(_PNPM, _SCRIPTS, _pnpm("dangerouslyAllowAllBuilds"), if_false, 1),
    Protection(_PNPM, _SCRIPTS, _pnpm("strictDepBuilds"), if_true, 1, (11, 0)),
    # An empty list of forbidden builds allows all.
    Protection(_PNPM, _SCRIPTS, _pnpm_builds("neverBuiltDependencies"), lambda value: value != [], 1, (10, 0)),
    Protection(_PNPM, _TRUST, _pnpm("trustPolicy"), lambda value: value == "no-downgrade"),
    # Leaving old versions out is usual. Leaving out all but the last few days' is as good as off.
    Protection(
        _PNPM, _TRUST, _pnpm("trustPolicyIgnoreAfter"), lambda value: min(age(MINUTE)(value) or 0, _WEEK), _WEEK
    ),
    Protection(_PNPM, "the check of the lockfile's entries", _pnpm("trustLockfile"), if_false, 1),
    Protection(_PNPM, _SOURCES, _pnpm("blockExoticSubdeps"), if_true, 1, (11, 0)),
    Protection(_PNPM, CHECKSUMS, _pnpm("verifyStoreIntegrity"), if_true, 1),
    Protection(_PNPM, _LOCKFILE, _pnpm("lockfile"), if_true_or_table, 1, needs_lockfile=True),
    Protection(_YARN, _AGE, (".yarnrc.yml npmMinimalAgeGate",), age(MINUTE), DAY, (4, 15)),
    Protection(_YARN, _SCRIPTS, (".yarnrc.yml enableScripts",), if_false, 1, (4, 14)),
    Protection(_YARN, "the check of the lockfile's entries", (".yarnrc.yml enableHardenedMode",), if_true, 0.5),
    # `reset` only fetches the package again, and `update` writes the new hash into the lockfile.
    Protection(
        _YARN, CHECKSUMS, (".yarnrc.yml checksumBehavior",), lambda value: _YARN_CHECKSUMS.get(as_text(value), 0), 2
    ),
    Protection(_BUN, _AGE, ("bunfig.toml install minimumReleaseAge",), age(SECOND)),
    Protection(_BUN, "the security scanner", ("bunfig.toml install security scanner",), unless_false),
    Protection(_DENO, _AGE, _deno("minimumDependencyAge age", "minimumDependencyAge"), age(MINUTE), DAY, (2, 9)),
    Protection(_DENO, _LOCKFILE, _deno("lock"), unless_false, 1, needs_lockfile=True),
    Protection(_UV, _AGE, _uv("exclude-newer", "pip exclude-newer"), age(SECOND)),
    Protection(_UV, "the ban on building from source", _uv("no-build", "pip no-build"), if_true),
    Protection(_UV, CHECKSUMS, _uv("pip require-hashes"), if_true),
    Protection(_UV, CHECKSUMS, _uv("pip verify-hashes"), if_true, 1),
    Protection(_UV, "the rule of one index for a package", _uv("index-strategy", "pip index-strategy"), _INDEXES, 2),
    Protection(_POETRY, _AGE, ("poetry.toml solver min-release-age",), age(DAY)),
    Protection(_PDM, _AGE, _PDM_AGE, age(SECOND)),
    Protection(_PIXI, _AGE, _pixi("exclude-newer cutoff", "exclude-newer"), age(SECOND)),
    Protection(_PIXI, _NO_SCRIPTS, (".pixi/config.toml run-post-link-scripts",), if_false, 1),
    Protection(_CARGO, _AGE, _cargo("registry global-min-publish-age"), age(SECOND)),
    Protection(_CARGO, _AGE, _cargo("resolver incompatible-publish-age"), ranked("allow", "deny"), 1),
    Protection(_BUNDLER, _AGE, (".bundle/config BUNDLE_COOLDOWN",), age(DAY)),
    Protection(_BUNDLER, CHECKSUMS, (".bundle/config BUNDLE_DISABLE_CHECKSUM_VALIDATION",), if_false, 1),
    Protection(_COMPOSER, _AGE, ("composer.json config policy cooldown period",), age(SECOND)),
    Protection(_COMPOSER, _AGE, ("composer.json config policy cooldown block",), if_true, 1),
    Protection(_COMPOSER, "the block on malware", ("composer.json config policy malware block",), if_true, 1),
    Protection(_COMPOSER, _LOCKFILE, ("composer.json config lock",), if_true, 1, needs_lockfile=True),
    Protection(
        _GRADLE,
        CHECKSUMS,
        ("gradle.properties org.gradle.dependency.verification",),
        ranked("off", "lenient", "strict"),
        2,
        needs_lockfile=True,
    ),
    Protection(_NUGET, _SIGNATURES, ("nuget.config signatureValidationMode",), ranked("accept", "require")),
)

EXEMPTIONS = (
    Exemptions(_NPM, _AGE, (".npmrc min-release-age-exclude",)),
    Exemptions(_NPM, _SCRIPTS, ("package.json allowScripts", ".npmrc allow-scripts"), approved),
    Exemptions(_PNPM, _AGE, _pnpm("minimumReleaseAgeExclude")),
    Exemptions(_PNPM, _TRUST, _pnpm("trustPolicyExclude")),
    Exemptions(_PNPM, _SCRIPTS, (*_pnpm_builds("allowBuilds"), *_pnpm_builds("onlyBuiltDependencies")), approved),
    Exemptions(_YARN, _AGE, (".yarnrc.yml npmPreapprovedPackages",)),
    Exemptions(_YARN, _SCRIPTS, ("package.json dependenciesMeta",), approved),
    Exemptions(_BUN, _AGE, ("bunfig.toml install minimumReleaseAgeExcludes",)),
    Exemptions(_BUN, _SCRIPTS, ("package.json trustedDependencies",)),
    Exemptions(_DENO, _AGE, _deno("minimumDependencyAge exclude")),
    Exemptions(_DENO, _SCRIPTS, _deno("allowScripts"), approved),
    Exemptions(_UV, _AGE, _uv("exclude-newer-package", "pip exclude-newer-package")),
    Exemptions(_POETRY, _AGE, ("poetry.toml solver min-release-age-exclude",)),
    Exemptions(_COMPOSER, "the approval of plugins", ("composer.json config allow-plugins",), approved),
)
