"""The table of package ecosystems: their files, their public registries, and how they spell names and versions.

Every commit looks its paths up here, so a format's reader is named by a string and imported only when it is needed.
"""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Literal, NamedTuple

from forge_hooks.dependencies.naming import (
    is_npm_file_of,
    is_python_file_of,
    nuget_release,
    python_name,
    python_release,
    split_host,
)

VersionOrder = Literal["semver", "pep440", "rubygems", "composer", "maven", "nuget", "conda"]


class NamePattern(NamedTuple):
    """File names that cannot be listed one by one."""

    suffixes: tuple[str, ...]
    matches: Callable[[str, str], bool] = lambda folder, name: True
    """Takes the names of the parent folder and of a file with one of the suffixes, in lower case."""
    folders: tuple[str, ...] = ("",)
    """The path of the file's folder must end in one of these."""
    prefixes: tuple[str, ...] = ()
    """A name that starts with one of these needs no suffix."""


class Format(NamedTuple):
    """One kind of lockfile, or of settings file that names registries."""

    reader: str
    """The function that parses it, as `module:function` below this package."""
    names: tuple[str, ...] = ()
    """Its usual file names in lower case, with the parent folder where that matters."""
    pattern: NamePattern | None = None
    """Its other names."""
    is_settings: bool = False
    """It names sources, but locks no packages. That is true of a manifest too."""
    is_manifest: bool = False
    is_binary: bool = False
    has_file_host: bool = False
    """The public registry serves this format's downloads from a host other than its own."""
    settings_files: tuple[str, ...] = ()
    """The files that can name the registry for packages whose address this format does not record."""
    lone_cr_ends_line: bool = True
    """False if the package manager ends a line only at a line feed."""
    may_be_utf16: bool = False
    """Its package manager reads UTF-16 and UTF-32 too, if the file has a byte-order mark."""
    manifests: tuple[str, ...] = ()
    """The files that a lockfile is made from, by their path from its folder. `*.csproj` is any with that ending."""
    is_replaceable: bool = True
    """False if no other lockfile of its ecosystem does its job."""
    has_references: bool = False
    """It refers to what is fetched by tag, commit or digest, among much else that a reviewer has to read."""
    also_refers_to: tuple[str, ...] = ()
    """The other ecosystems that its references can belong to."""

    @property
    def ecosystem(self) -> "Ecosystem":
        return _ECOSYSTEM_BY_READER[self.reader]

    @property
    def is_handwritten(self) -> bool:
        return self.is_settings or self.has_references


class Ecosystem(NamedTuple):
    """The package managers that share one public registry and one set of package names."""

    purl_type: str
    """Its type in a package URL. That type's definition names the public registry. Else a name of our own."""
    formats: tuple[Format, ...]
    other_public_registries: tuple[str, ...] = ()
    """Public addresses that the definition does not give."""
    other_purl_types: tuple[str, ...] = ()
    """The ecosystems whose packages its lockfiles can hold too, and whose public registries therefore count."""
    normalize_name: Callable[[str], str] = str.lower
    """Gives the same result for all spellings of a package's name."""
    names_differ_by_case: bool = False
    """Two names that differ only in letter case can be two packages, though a policy's globs match both."""
    version_order: VersionOrder = "semver"
    """The order in `versions.py` that tells an upgrade from a downgrade."""
    normalize_version: Callable[[str], Hashable] = str
    """Gives the same result for all spellings of a version."""
    is_file_of: Callable[[str, str, str], bool] = lambda path, name, version: True
    """Whether a registry's file at this path can belong to the package and version."""
    has_release_files: bool = False
    """A version has several named files, such as wheels, and can gain more after it is published."""
    registry: str = ""
    """The module of `registry/protocols` that asks its registries. Empty if they cannot be asked."""
    has_registry: bool = True
    """False if it has no one public registry. Its git repositories are then trusted by owner."""
    names_have_hosts: bool = False
    """A name can start with a host. The same name on another host is then the same package, from another source."""
    has_packages: bool = True
    """False if its files only refer to other ecosystems' packages."""
    has_own_host: bool = False
    """The host that serves the repository counts as public."""
    is_judged_by_address: bool = False
    """A source that the base had is not judged again when only the commit moves."""

    @property
    def manifest_format(self) -> Format:
        """go.mod and pyproject.toml are settings files too."""
        return next(each for each in sorted(self.formats, key=lambda each: not each.is_manifest) if each.is_settings)

    def is_in(self, file_format: Format) -> bool:
        """Whether a file of this format can have its packages."""
        return file_format in self.formats or self.purl_type in file_format.also_refers_to

    def name_key(self, name: str) -> str:
        """Equal for two names exactly if they are the same package."""
        if self.names_have_hosts:
            name = split_host(name)[1].removeprefix("library/")
        return name if self.names_differ_by_case else self.normalize_name(name)


REQUIREMENTS_FOLDERS = ("requirements", "constraints")


def _is_requirements_file(folder: str, name: str) -> bool:
    if name.endswith(".lock"):
        return name.startswith("requirements")
    if folder in REQUIREMENTS_FOLDERS and not name.startswith(("readme", "license", "cmakelists")):
        return True
    return "requirements" in name or "constraints" in name


def _is_conda_lock(folder: str, name: str) -> bool:
    return folder != "workflows" and (name.startswith("conda-lock") or name.rpartition(".")[0].endswith("conda-lock"))


def _is_explicit_conda_list(folder: str, name: str) -> bool:
    return name.startswith(("conda-linux-", "conda-osx-", "conda-win-")) or name.endswith(
        ("_conda.lock", ".conda.lock")
    )


def _is_dockerfile(folder: str, name: str) -> bool:
    """Tools that read Dockerfiles have source files and pages of that name."""
    return name.rpartition(".")[2] not in _NOT_DOCKERFILES.split()


def _is_compose_file(folder: str, name: str) -> bool:
    return name.startswith(("compose.", "compose-", "podman-compose")) or "docker-compose" in name


def _is_gitlab_pipeline(folder: str, name: str) -> bool:
    return "gitlab-ci" in name or folder == ".gitlab-ci"


def _is_other_pipeline(folder: str, name: str) -> bool:
    is_named = name.rpartition(".")[0] in (".drone", ".woodpecker", "bitbucket-pipelines")
    return is_named or folder in (".circleci", ".woodpecker")


def _is_agent_settings(folder: str, name: str) -> bool:
    return (folder, name) in ((".gemini", "settings.json"), (".codex", "config.toml"))


_settings = partial(Format, is_settings=True)
_manifest = partial(_settings, is_manifest=True)
_references = partial(Format, has_references=True, may_be_utf16=True)
_reference_ecosystem = partial(Ecosystem, has_registry=False, names_have_hosts=True)

_PACKAGE_JSON = ("package.json",)
_PYPROJECT = ("pyproject.toml",)
_INSTALLED_BY_COMMANDS = ("image", "pypi", "npm", "golang", "cargo", "gem")
_YAML = (".yml", ".yaml")
_NOT_DOCKERFILES = (
    "c cpp cs css dockerignore erl ex gif go golden gz h hs html ico java jpg js json jsx kt lock lua md mdx mjs nix "
    "pdf php png py pyc pyi rb rs rst scala scm sh snap so svg swift toml ts tsx txt vim wasm webp xml yaml yml zip"
)
_PUBLIC_IMAGE_REGISTRIES = (
    "docker.io ghcr.io quay.io gcr.io mirror.gcr.io k8s.gcr.io registry.k8s.io mcr.microsoft.com public.ecr.aws "
    "registry.gitlab.com codeberg.org cgr.dev dhi.io nvcr.io lscr.io docker.elastic.co container-registry.oracle.com "
    "registry.access.redhat.com registry.redhat.io registry.fedoraproject.org registry.opensuse.org registry.suse.com"
)

GITMODULES = ".gitmodules"

REQUIREMENTS = Format(
    "formats.requirements:read",
    pattern=NamePattern((".txt", ".in", ".pip", ".lock"), _is_requirements_file),
    settings_files=("uv.toml", "pyproject.toml"),
    may_be_utf16=True,
)
"""Also the format of any file that a requirements file includes."""

SCRIPT = Format("references.script:read", has_references=True)
"""It has no name of its own: see `scripts.py`."""

ECOSYSTEMS = (
    Ecosystem(
        "npm",
        (
            Format(
                "formats.npm:read",
                ("package-lock.json", "npm-shrinkwrap.json"),
                settings_files=(".npmrc",),
                manifests=_PACKAGE_JSON,
            ),
            Format(
                "formats.yarn:read",
                ("yarn.lock",),
                has_file_host=True,
                settings_files=(".yarnrc.yml", ".yarnrc", ".npmrc"),
                lone_cr_ends_line=False,
                manifests=_PACKAGE_JSON,
            ),
            Format(
                "formats.pnpm:read",
                ("pnpm-lock.yaml",),
                NamePattern((".yaml",), lambda folder, name: name.startswith("pnpm-lock.")),
                settings_files=(".npmrc", "pnpm-workspace.yaml"),
                manifests=(*_PACKAGE_JSON, "package.json5", "package.yaml"),
            ),
            Format(
                "formats.bun:read", ("bun.lock",), settings_files=("bunfig.toml", ".npmrc"), manifests=_PACKAGE_JSON
            ),
            Format("formats.bun:read_binary", ("bun.lockb",), is_binary=True, manifests=_PACKAGE_JSON),
            Format(
                "formats.deno:read",
                ("deno.lock",),
                settings_files=(".npmrc",),
                manifests=("deno.json", "deno.jsonc", *_PACKAGE_JSON),
            ),
            _settings("settings.node:read_npmrc", (".npmrc",)),
            _settings("settings.node:read_yarnrc", (".yarnrc",)),
            _settings("settings.node:read_yarnrc_yml", (".yarnrc.yml",)),
            _settings("settings.pnpm:read", ("pnpm-workspace.yaml",)),
            _settings("settings.node:read_bunfig", ("bunfig.toml",)),
            _manifest("manifests.node:read", _PACKAGE_JSON),
            _manifest("manifests.node:read_json5", ("package.json5",)),
            _manifest("manifests.node:read_yaml", ("package.yaml",)),
        ),
        other_public_registries=("https://npm.jsr.io/",),
        is_file_of=is_npm_file_of,
        names_differ_by_case=True,
        registry="npm",
    ),
    Ecosystem(
        "pypi",
        (
            Format(
                "formats.uv:read", ("uv.lock",), NamePattern((".py.lock",)), has_file_host=True, manifests=_PYPROJECT
            ),
            Format("formats.poetry:read", ("poetry.lock",), manifests=_PYPROJECT),
            Format(
                "formats.pdm:read",
                ("pdm.lock",),
                has_file_host=True,
                settings_files=("pyproject.toml", "pdm.toml"),
                manifests=_PYPROJECT,
            ),
            Format(
                "formats.pylock:read",
                pattern=NamePattern((".toml",), lambda folder, name: name.startswith("pylock.")),
                has_file_host=True,
                manifests=_PYPROJECT,
            ),
            Format("formats.pipfile:read", ("pipfile.lock",), manifests=("Pipfile",)),
            REQUIREMENTS,
            _settings("settings.python:read_pyproject", ("pyproject.toml",)),
            _settings("settings.python:read_uv_toml", ("uv.toml",)),
            _settings("settings.python:read_pdm_toml", ("pdm.toml",)),
            _manifest("manifests.python:read_pipfile", ("pipfile",)),
        ),
        normalize_name=python_name,
        normalize_version=python_release,
        is_file_of=is_python_file_of,
        has_release_files=True,
        version_order="pep440",
        registry="python",
    ),
    Ecosystem(
        "cargo",
        (
            Format("formats.cargo:read", ("cargo.lock",), manifests=("Cargo.toml",)),
            _settings("settings.cargo:read", (".cargo/config.toml", ".cargo/config")),
            _manifest("manifests.cargo:read", ("cargo.toml",)),
        ),
        other_public_registries=("https://index.crates.io/", "https://github.com/rust-lang/crates.io-index"),
        registry="cargo",
    ),
    Ecosystem(
        "gem",
        (
            Format(
                "formats.bundler:read",
                ("gemfile.lock", "gems.locked"),
                NamePattern((".lock",), lambda folder, name: name.startswith("gemfile") or ".gemfile.lock" in name),
                manifests=("Gemfile", "gems.rb"),
            ),
            _settings("settings.bundler:read", (".bundle/config",)),
            _manifest("manifests.bundler:read", ("gemfile", "gems.rb", "gemfile.next"), NamePattern((".gemfile",))),
        ),
        version_order="rubygems",
        registry="rubygems",
    ),
    Ecosystem(
        "composer",
        (
            Format("formats.composer:read", ("composer.lock",), manifests=("composer.json",)),
            _manifest("manifests.composer:read", ("composer.json",)),
        ),
        version_order="composer",
        registry="composer",
    ),
    Ecosystem(
        "golang",
        (
            Format("formats.go:read", ("go.sum", "go.work.sum"), manifests=("go.mod",)),
            _settings("settings.go:read", ("go.mod", "go.work")),
        ),
        names_differ_by_case=True,
        registry="go",
    ),
    Ecosystem(
        "swift",
        (
            Format("formats.swift:read", ("package.resolved",), manifests=("Package.swift",)),
            _settings(
                "settings.swift:read",
                pattern=NamePattern(
                    ("mirrors.json", "registries.json", "config"), folders=("swiftpm/configuration", ".swiftpm")
                ),
            ),
        ),
        has_registry=False,
    ),
    Ecosystem(
        "nix",
        (
            Format("formats.nix:read", ("flake.lock",), manifests=("flake.nix",)),
            _settings("settings.nix:read_conf", ("nix.conf",)),
            _manifest("settings.nix:read_flake", ("flake.nix",)),
        ),
        other_public_registries=(
            "https://cache.nixos.org/",
            "https://channels.nixos.org/",
            "https://releases.nixos.org/",
            "https://github.com/NixOS/nixpkgs",
        ),
        has_registry=False,
    ),
    Ecosystem(
        "nuget",
        (
            Format(
                "formats.nuget:read",
                pattern=NamePattern((".lock.json",), lambda folder, name: name.startswith("packages.")),
                settings_files=("nuget.config", "NuGet.config", "NuGet.Config"),
                manifests=("*.csproj", "*.fsproj", "*.vbproj"),
            ),
            _settings("settings.nuget:read", ("nuget.config",), may_be_utf16=True),
        ),
        other_public_registries=("https://api.nuget.org/", "https://nuget.org/"),
        normalize_version=nuget_release,
        version_order="nuget",
    ),
    Ecosystem(
        "maven",
        (
            Format(
                "formats.gradle:read_lock",
                ("gradle.lockfile",),
                pattern=NamePattern(
                    (".lockfile",), lambda folder, name: "gradle" in name or folder == "dependency-locks"
                ),
                manifests=("build.gradle", "build.gradle.kts"),
            ),
            Format("formats.gradle:read_wrapper", ("gradle-wrapper.properties",)),
            Format(
                "formats.gradle_verification:read",
                ("verification-metadata.xml",),
                may_be_utf16=True,
                manifests=("../settings.gradle*", "../build.gradle*"),
                is_replaceable=False,
            ),
            _references("references.pom:read", ("pom.xml",)),
            _references("references.gradle:read", pattern=NamePattern((".gradle", ".gradle.kts"))),
        ),
        other_public_registries=(
            "https://repo1.maven.org/maven2/",
            "https://maven.google.com/",
            "https://dl.google.com/dl/android/maven2/",
            "https://dl.google.com/android/maven2/",
            "https://plugins.gradle.org/m2/",
        ),
        names_differ_by_case=True,
        version_order="maven",
    ),
    Ecosystem(
        "cocoapods",
        (Format("formats.cocoapods:read", ("podfile.lock",), manifests=("Podfile",)),),
        names_differ_by_case=True,
        version_order="rubygems",
    ),
    Ecosystem(
        "pub",
        (Format("formats.dart:read", ("pubspec.lock",), manifests=("pubspec.yaml",)),),
        other_public_registries=("https://pub.dev/",),
    ),
    Ecosystem(
        "hex",
        (Format("formats.mix:read", ("mix.lock",), lone_cr_ends_line=False, manifests=("mix.exs",)),),
    ),
    Ecosystem(
        "terraform",
        (
            Format(
                "formats.terraform:read",
                (".terraform.lock.hcl",),
                lone_cr_ends_line=False,
                manifests=("*.tf", "*.tofu", "terragrunt.hcl"),
            ),
            _settings(
                "settings.terraform:read",
                (".terraformrc", "terraform.rc", ".tofurc", "tofu.rc"),
                NamePattern((".tfrc",)),
                lone_cr_ends_line=False,
            ),
        ),
        other_public_registries=("https://registry.terraform.io/", "https://registry.opentofu.org/"),
    ),
    Ecosystem(
        "conda",
        (
            Format("formats.pixi:read", ("pixi.lock",), has_file_host=True, manifests=("pixi.toml", "pyproject.toml")),
            Format(
                "formats.conda_lock:read",
                pattern=NamePattern((".yml", ".yaml"), _is_conda_lock),
                has_file_host=True,
                manifests=("environment.yml", "environment.yaml"),
            ),
            Format(
                "formats.conda_lock:read_explicit",
                pattern=NamePattern((".lock",), _is_explicit_conda_list),
                has_file_host=True,
            ),
            _settings("settings.conda:read_condarc", (".condarc", ".mambarc")),
            _settings("settings.conda:read_pixi_config", (".pixi/config.toml",)),
        ),
        other_purl_types=("pypi",),
        is_file_of=is_python_file_of,
        version_order="conda",
    ),
    _reference_ecosystem(
        "actions",
        (
            _references(
                "references.workflow:read",
                ("action.yml", "action.yaml"),
                NamePattern(_YAML, folders=(".github/workflows", ".gitea/workflows", ".forgejo/workflows")),
                also_refers_to=("image",),
            ),
            _references("references.actions_lock:read", ("actions.lock",)),
            _references(
                "references.gitlab:read", pattern=NamePattern(_YAML, _is_gitlab_pipeline), also_refers_to=("image",)
            ),
            _references(
                "references.gitlab:read_included",
                pattern=NamePattern(_YAML, folders=(".gitlab/ci",)),
                also_refers_to=("image",),
            ),
        ),
        other_public_registries=("github.com", "gitlab.com"),
        has_own_host=True,
    ),
    _reference_ecosystem(
        "image",
        (
            _references(
                "references.dockerfile:read",
                ("dockerfile", "containerfile"),
                NamePattern(
                    (".dockerfile", "-dockerfile", "_dockerfile", ".containerfile"),
                    _is_dockerfile,
                    prefixes=("dockerfile.", "dockerfile-", "dockerfile_", "containerfile.", "containerfile-"),
                ),
            ),
            _references("references.compose:read", pattern=NamePattern(_YAML, _is_compose_file)),
            _references("references.pipelines:read", pattern=NamePattern(_YAML, _is_other_pipeline)),
            _references("references.devcontainer:read", ("devcontainer.json", ".devcontainer.json")),
        ),
        other_public_registries=tuple(_PUBLIC_IMAGE_REGISTRIES.split()),
    ),
    _reference_ecosystem(
        "pre-commit",
        (
            _references(
                "references.pre_commit:read",
                (".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml"),
                also_refers_to=_INSTALLED_BY_COMMANDS,
            ),
        ),
        other_public_registries=("github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "git.sr.ht"),
    ),
    Ecosystem(
        "submodule",
        (Format("references.submodules:read", (GITMODULES,), has_references=True, lone_cr_ends_line=False),),
        has_registry=False,
        is_judged_by_address=True,
    ),
    Ecosystem(
        "helm",
        (
            _references("references.helm:read", ("chart.yaml",)),
            _references("references.helm:read_lock", ("chart.lock",), manifests=("Chart.yaml",)),
        ),
        has_registry=False,
    ),
    _reference_ecosystem(
        "mcp",
        (
            _references(
                "references.mcp:read",
                (".mcp.json", "mcp.json"),
                NamePattern(("settings.json", "config.toml"), _is_agent_settings, folders=(".gemini", ".codex")),
                also_refers_to=_INSTALLED_BY_COMMANDS,
            ),
        ),
        has_packages=False,
    ),
    Ecosystem("script", (SCRIPT,), normalize_name=python_name, has_registry=False, has_packages=False),
)

FORMATS = tuple(file_format for ecosystem in ECOSYSTEMS for file_format in ecosystem.formats)

_ECOSYSTEM_BY_READER = {file_format.reader: ecosystem for ecosystem in ECOSYSTEMS for file_format in ecosystem.formats}
_ECOSYSTEM_BY_NAME = {ecosystem.purl_type: ecosystem for ecosystem in ECOSYSTEMS}
_FORMAT_BY_NAME = {name: file_format for file_format in FORMATS for name in file_format.names}
_PATTERNS = [(file_format.pattern, file_format) for file_format in FORMATS if file_format.pattern]
_FOLDER_PATTERNS = [(pattern, file_format) for pattern, file_format in _PATTERNS if all(pattern.folders)]
_FOLDERS = tuple(folder for pattern, _ in _FOLDER_PATTERNS for folder in pattern.folders)
_PREFIXES = tuple(prefix for pattern, _ in _PATTERNS for prefix in pattern.prefixes)
_NAMES_WITH_FOLDER = [name.split("/") for name in _FORMAT_BY_NAME if "/" in name]
_SUFFIXES = (
    *{suffix for pattern, _ in _PATTERNS for suffix in pattern.suffixes},
    *{name for _, name in _NAMES_WITH_FOLDER},
)

SETTINGS_BY_FOLDER = {
    folder: [name for parent, name in _NAMES_WITH_FOLDER if parent == folder] for folder, _ in _NAMES_WITH_FOLDER
}
"""The names of the files that are known only inside a folder of a certain name, such as `.cargo`."""


def format_of(path: str) -> Format | None:
    """The file's format, from its path alone."""
    # Letter case is ignored, since a package manager on macOS or Windows opens the file whatever its case.
    folders, _, name = path.lower().rpartition("/")
    if not (name.endswith(_SUFFIXES) or name.startswith(_PREFIXES)):
        return _FORMAT_BY_NAME.get(name)
    # The folder says more than the name: a workflow can be called chart.yaml.
    by_folder = _matching(_FOLDER_PATTERNS, folders, name) if folders.endswith(_FOLDERS) else None
    by_name = by_folder or _FORMAT_BY_NAME.get(name) or _matching(_PATTERNS, folders, name)
    return by_name or _FORMAT_BY_NAME.get(f"{folders.rpartition('/')[2]}/{name}")


def _matching(patterns: list[tuple[NamePattern, Format]], folders: str, name: str) -> Format | None:
    folder = folders.rpartition("/")[2]
    for pattern, file_format in patterns:
        is_named = name.endswith(pattern.suffixes) or name.startswith(pattern.prefixes)
        if is_named and folders.endswith(pattern.folders) and pattern.matches(folder, name):
            return file_format
    return None


def ecosystem_named(name: str) -> Ecosystem:
    return _ECOSYSTEM_BY_NAME[name]


def has_known_format(path: str) -> bool:
    return format_of(path) is not None
