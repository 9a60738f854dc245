"""The table of package managers: which of their commands install, and which options and files matter to that."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from forge_hooks.dependencies.commands.model import InstallMode

if TYPE_CHECKING:
    from forge_hooks.dependencies.install import Resolver
    from forge_hooks.dependencies.model import IndexRole


class PackageManager(NamedTuple):
    """Each list of options or files is one string, with spaces between its items."""

    manifest: str
    """Its project's manifest, which also tells the ecosystem."""
    commands: Mapping[InstallMode, str]
    """With commas between them. `*` stands for any word, and `-` for no command at all."""
    with_value: str
    """The options that take a value, beside those in the fields below."""
    lockfiles: str = ""
    settings_files: str = ""
    """Those of a project."""
    variable_prefixes: tuple[str, ...] = ()
    """What makes an environment variable one of its settings, in lower case."""
    registries: Mapping["IndexRole", str] = {}
    """The options and variables that choose a registry."""
    folder_options: str = ""
    package_options: str = ""
    """Each names a further package."""
    provider_options: str = ""
    """Each names a package that has the program to run, whose own name is then no package."""
    file_options: str = ""
    """Each names a requirements file."""
    resolver: "Resolver" = "highest"
    age_settings: str = ""
    """Those for a minimum age, without punctuation, each with the unit of a bare number."""
    default_age: tuple[str, int] | None = None
    """The release since which it has a minimum age by default, and that age in seconds."""

    def role_of(self, setting: str) -> "IndexRole":
        """How the registry that an option or a variable (in lower case) names is used. Empty if it names none."""
        return next((role for role, names in self.registries.items() if setting in names.split()), "")

    @property
    def options_with_value(self) -> str:
        own = (self.folder_options, self.package_options, self.provider_options, self.file_options)
        return " ".join((self.with_value, *self.registries.values(), *own))


_DAY = 86400
_NODE_OPTIONS = "--cache --cpu --libc --loglevel --os --otp --proxy --https-proxy --cafile --tag --userconfig"
_NPM = PackageManager(
    "package.json",
    {
        "add": "install, i, add, in, ins, inst, isntall, install-test, it",
        "sync": "ci, clean-install, ic, install-clean, install-ci-test, cit, rebuild, rb, dedupe, ddp",
        "update": "update, up, upgrade, udpate",
        "relock": "uninstall, un, remove, rm, r, unlink, prune, audit fix",
        "run": "exec, x",
        "create": "init, create",
        "configure": "config set, set, pkg set",
    },
    f"{_NODE_OPTIONS} -c -w -L --call --workspace --location --before --min-release-age --min-release-age-exclude "
    "--omit --include --only --also --depth --install-strategy --save-prefix --scope --script-shell --node-options "
    "--allow-scripts --allow-git --allow-remote --allow-file --allow-directory --audit-level --lockfile-version "
    "--fetch-retries --fetch-timeout --fetch-retry-maxtimeout --fetch-retry-mintimeout --maxsockets --noproxy "
    "--globalconfig --logs-dir --replace-registry-host",
    lockfiles="package-lock.json npm-shrinkwrap.json",
    settings_files=".npmrc",
    variable_prefixes=("npm_config_",),
    registries={"default": "--registry --reg npm_config_registry"},
    folder_options="-C --prefix",
    provider_options="--package",
    resolver="npm",
    age_settings="minreleaseage:d before:d",
)
_PNPM = PackageManager(
    "package.json",
    {
        "add": "add, install, i, install-test, it",
        "sync": "ci, fetch, rebuild, rb, dedupe",
        "update": "update, up, upgrade",
        "relock": "remove, rm, uninstall, un, prune, import",
        "fetch-and-run": "dlx",
        "create": "create",
        "configure": "config set, set, pkg set",
    },
    f"{_NODE_OPTIONS} -F --filter --filter-prod --reporter --store-dir --virtual-store-dir --modules-dir --depth "
    "--lockfile-dir --global-dir --allow-build --network-concurrency --child-concurrency --package-import-method "
    "--node-linker --resolution-mode --save-catalog-name --save-prefix --workspace-concurrency --hoist-pattern "
    "--public-hoist-pattern --fetch-timeout --trust-policy",
    lockfiles="pnpm-lock.yaml",
    settings_files=".npmrc pnpm-workspace.yaml",
    variable_prefixes=("npm_config_", "pnpm_config_"),
    registries={"default": "--registry --config.registry npm_config_registry pnpm_config_registry"},
    folder_options="-C --dir --prefix",
    provider_options="--package",
    resolver="pnpm",
    age_settings="minimumreleaseage:m",
    default_age=("11.0.0", _DAY),
)
_YARN = PackageManager(
    "package.json",
    {
        "add": "add, workspace * add",
        "install": "global add",
        "sync": "-, install, workspaces focus, rebuild, dedupe",
        "update": "upgrade, up, workspace * upgrade, workspace * up",
        "relock": "remove, workspace * remove",
        "fetch-and-run": "dlx",
        "create": "create",
        "configure": "config set",
    },
    f"{_NODE_OPTIONS} --mode --cache-folder --modules-folder --global-folder --mutex --network-timeout --prefix "
    "--network-concurrency --pattern --scope",
    lockfiles="yarn.lock",
    settings_files=".npmrc .yarnrc .yarnrc.yml",
    variable_prefixes=("npm_config_", "yarn_"),
    registries={"default": "--registry npm_config_registry yarn_registry yarn_npm_registry_server"},
    folder_options="--cwd",
    provider_options="-p --package",
    resolver="yarn",
    age_settings="npmminimalagegate:m",
    default_age=("4.15.0", _DAY),
)
_BUN = PackageManager(
    "package.json",
    {
        "add": "add, a, install, i",
        "sync": "ci",
        "update": "update",
        "relock": "remove, rm",
        "run": "x",
        "create": "create, c",
    },
    f"{_NODE_OPTIONS} -c -F --config --filter --backend --cache-dir --linker --omit --minimum-release-age "
    "--network-concurrency --concurrent-scripts",
    lockfiles="bun.lock",
    settings_files=".npmrc bunfig.toml",
    variable_prefixes=("npm_config_", "bun_config_"),
    registries={"default": "--registry npm_config_registry bun_config_registry"},
    folder_options="--cwd",
    provider_options="--package",
    resolver="yarn",
    age_settings="minimumreleaseage:s",
)

_PYTHON_OPTIONS = (
    "-c -t -C --constraint --constraints --build-constraint --build-constraints --python --python-version --target "
    "--prefix --group --no-binary --only-binary --cache-dir --cert --client-cert --keyring-provider --trusted-host "
    "--config-setting --config-settings --refresh-package"
)
_PIP_REGISTRIES: Mapping["IndexRole", str] = {
    "default": "-i --index-url --index --pypi-url pip_index_url",
    "extra": "--extra-index-url --extra-index pip_extra_index_url",
    "links": "-f --find-links pip_find_links",
}
_PIP = PackageManager(
    "pyproject.toml",
    {"install": "install, download, wheel, lock", "configure": "config set"},
    f"{_PYTHON_OPTIONS} -d -o -w --dest --output --wheel-dir --platform --implementation --abi --root --src --report "
    "--upgrade-strategy --progress-bar --root-user-action --all-releases --only-final --uploaded-prior-to --log "
    "--proxy --retries --resume-retries --timeout --default-timeout --exists-action --use-feature --use-deprecated "
    "--requirements-from-script --global-option --build-option",
    variable_prefixes=("pip_",),
    registries=_PIP_REGISTRIES,
    package_options="-e --editable",
    file_options="-r --requirement",
    resolver="pip",
    age_settings="uploadedpriorto:d",
)
_PIPX = PackageManager(
    "pyproject.toml",
    {"install": "install, inject *, upgrade, reinstall, runpip * install", "fetch-and-run": "run"},
    f"{_PIP.with_value} --pip-args --suffix --fetch-python --app --lock --cooldown --backend --include-resources-from",
    variable_prefixes=("pip_", "pipx_"),
    registries=_PIP_REGISTRIES,
    package_options="--preinstall --with",
    provider_options="--spec",
    file_options=_PIP.file_options,
    resolver="pip",
    age_settings="cooldown:d uploadedpriorto:d",
)
_UV = PackageManager(
    "pyproject.toml",
    {
        "add": "add",
        "install": "pip install, tool install, tool upgrade",
        "install-files": "pip sync, pip compile",
        "sync": "sync, lock, export, tree, build",
        "sync-and-run": "run",
        "relock": "remove",
        "run": "tool run",
    },
    f"{_PYTHON_OPTIONS} -b -o -p -P --overrides --override --excludes --extra --no-extra --no-group --only-group "
    "--optional --marker --bounds --rev --tag --branch --package --env-file --python-platform --output-file --format "
    "--output-format --torch-backend --index-strategy --upgrade-package --upgrade-group --resolution --prerelease "
    "--prerelease-package --fork-strategy --exclude-newer --exclude-newer-package --link-mode --color --config-file "
    "--reinstall-package --no-install-package --no-build-package --no-binary-package --no-sources-package "
    "--no-editable-package --no-build-isolation-package --config-settings-package --allow-insecure-host --tls-ca-store "
    "--python-preference --custom-compile-command --no-emit-package --annotation-style",
    lockfiles="uv.lock",
    settings_files="uv.toml pyproject.toml",
    variable_prefixes=("uv_",),
    registries={
        "default": "-i --index-url --default-index uv_index_url uv_default_index",
        "extra": "--index --extra-index-url uv_index uv_extra_index_url",
        "links": "-f --find-links uv_find_links",
    },
    folder_options="--directory --project",
    package_options="-e -w --with --with-editable --with-executables-from",
    provider_options="--from",
    file_options="-r --requirement --requirements --with-requirements",
    resolver="uv",
    age_settings="excludenewer:d",
)
_POETRY = PackageManager(
    "pyproject.toml",
    {
        "add": "add",
        "install": "self add",
        "sync": "install, sync, lock",
        "update": "update",
        "relock": "remove",
        "configure": "source add",
    },
    "-G -E --group --extras --optional --python --platform --markers --source --with --without --only",
    lockfiles="poetry.lock",
    settings_files="poetry.toml pyproject.toml",
    variable_prefixes=("poetry_solver_",),
    folder_options="-C -P --directory --project",
    age_settings="minreleaseage:d",
)

_CARGO = PackageManager(
    "Cargo.toml",
    {
        "add": "add",
        "install": "install, binstall",
        "sync": "fetch, vendor",
        "sync-and-run": "build, b, check, c, test, t, run, r, bench, doc, d, clippy, fix, rustc, nextest",
        "relock": "update, generate-lockfile, remove, rm",
    },
    "-j -p -F -Z --version --vers --registry --git --branch --tag --rev --path --base --root --bin --example "
    "--features --jobs --profile --target --target-dir --message-format --color --config --rename --package",
    lockfiles="Cargo.lock",
    settings_files=".cargo/config .cargo/config.toml",
    registries={"default": "--index"},
    folder_options="-C --manifest-path",
)
_GO = PackageManager(
    "go.mod",
    {
        "add": "get",
        "install": "install",
        "fetch-and-run": "run",
        "sync": "mod download",
        "relock": "mod tidy",
        "configure": "env",
    },
    "--o --p --tags --ldflags --gcflags --asmflags --mod --modfile --exec --buildmode --overlay --pkgdir --toolexec",
    lockfiles="go.sum go.work.sum",
    variable_prefixes=("go",),
    registries={"default": "goproxy"},
    folder_options="--C",
)
_GEM = PackageManager(
    "Gemfile",
    {"install": "install, i, update", "run": "exec", "configure": "sources"},
    "-v -i -n -P --version --platform --install-dir --bindir --trust-policy --build-root --without --config-file",
    registries={"extra": "-s --source"},
    provider_options="--gem",
)
_BUNDLER = PackageManager(
    "Gemfile",
    {
        "add": "add",
        "sync": "-, install, i, cache, package",
        "update": "update",
        "relock": "lock, remove",
        "configure": "config",
    },
    "-v -g -j -r --version --group --require --git --github --branch --ref --glob --path --jobs --retry --with "
    "--without --cooldown --trust-policy",
    lockfiles="Gemfile.lock",
    settings_files=".bundle/config",
    variable_prefixes=("bundle_",),
    registries={"default": "-s --source"},
    folder_options="--gemfile",
    age_settings="cooldown:d",
)
_COMPOSER = PackageManager(
    "composer.json",
    {
        "add": "require, req, r",
        "install": "global require",
        "sync": "install, i, reinstall",
        "update": "update, u, upgrade",
        "relock": "remove, rm, uninstall",
        "create": "create-project",
        "configure": "config",
    },
    "-s --stability --with --prefer-install --ignore-platform-req --audit-format --apcu-autoloader-prefix",
    lockfiles="composer.lock",
    settings_files="composer.json",
    registries={"default": "--repository --repository-url"},
    folder_options="-d --working-dir",
)

PACKAGE_MANAGERS = {
    "npm": _NPM,
    "npx": _NPM._replace(commands={"run": "-"}, provider_options="-p --package"),
    "pnpm": _PNPM,
    "pnpx": _PNPM._replace(commands={"fetch-and-run": "-"}),
    "yarn": _YARN,
    "bun": _BUN,
    "bunx": _BUN._replace(commands={"run": "-"}, provider_options="-p --package"),
    "pip": _PIP,
    "pipx": _PIPX,
    "uv": _UV,
    "uvx": _UV._replace(commands={"run": "-"}),
    "poetry": _POETRY,
    "cargo": _CARGO,
    "go": _GO,
    "gem": _GEM,
    "bundle": _BUNDLER,
    "composer": _COMPOSER,
}
