"""Well-known files that name what is fetched, and that forge-hooks cannot read. Its silence about one is no check."""

from collections.abc import Iterable

_NAMES_BY_TOOL = {
    "Azure Pipelines": ("azure-pipelines.yml", "azure-pipelines.yaml"),
    "Bazel": ("module.bazel", "module.bazel.lock", "workspace.bazel", "maven_install.json"),
    "Buf": ("buf.lock",),
    "Bun before 1.2": ("bun.lockb",),
    "Cabal": ("cabal.project.freeze",),
    "Carthage": ("cartfile.resolved",),
    "Carton": ("cpanfile.snapshot",),
    "Chef": ("berksfile.lock", "policyfile.lock.json"),
    "Clojure": ("deps.edn", "project.clj"),
    "Cloud Build": ("cloudbuild.yaml", "cloudbuild.yml"),
    "Conan": ("conan.lock", "conanfile.txt", "conanfile.py"),
    "conda env": ("environment.yml", "environment.yaml"),
    "dep": ("gopkg.lock",),
    "Dev Container CLI": ("devcontainer-lock.json",),
    "Devbox": ("devbox.lock",),
    "devenv": ("devenv.lock",),
    "Docker Bake": ("docker-bake.hcl",),
    "dub": ("dub.selections.json",),
    "Earthly": ("earthfile",),
    "Foundry": ("foundry.lock", "soldeer.lock"),
    "Glide": ("glide.lock",),
    "Helmfile": ("helmfile.yaml", "helmfile.lock"),
    "Homebrew": ("brewfile", "brewfile.lock.json"),
    "Ivy": ("ivy.xml",),
    "Jenkins": ("jenkinsfile",),
    "jsonnet-bundler": ("jsonnetfile.lock.json",),
    "Julia or Gleam": ("manifest.toml", "juliamanifest.toml"),
    "Kustomize": ("kustomization.yaml", "kustomization.yml"),
    "Lake": ("lake-manifest.json",),
    "LuaRocks": ("luarocks.lock",),
    "mise": ("mise.lock", "mise.toml", ".mise.toml"),
    "Nimble": ("nimble.lock",),
    "NuGet before 4": ("packages.config",),
    "Paket": ("paket.lock",),
    "pnpm 2": ("shrinkwrap.yaml",),
    "Puppet": ("puppetfile.lock",),
    "rebar3": ("rebar.lock",),
    "renv": ("renv.lock",),
    "sbt": ("build.sbt", "build.sbt.lock"),
    "Shards": ("shard.lock",),
    "skills": ("skills-lock.json", ".skill-lock.json"),
    "Spack": ("spack.lock",),
    "Spago": ("spago.lock",),
    "Stack": ("stack.yaml.lock",),
    "Unity": ("packages-lock.json",),
    "vcpkg": ("vcpkg.json", "vcpkg-lock.json"),
    "Zig": ("build.zig.zon",),
}
_TOOL_BY_NAME = {name: tool for tool, names in _NAMES_BY_TOOL.items() for name in names}


def unread_lockfiles(paths: Iterable[str]) -> dict[str, list[str]]:
    """Those of the paths that are such files, by their tool."""
    by_tool: dict[str, list[str]] = {}
    for path in paths:
        name = path.rpartition("/")[2].lower()
        if tool := "opam" if name.endswith(".opam.locked") else _TOOL_BY_NAME.get(name):
            by_tool.setdefault(tool, []).append(path)
    return by_tool
