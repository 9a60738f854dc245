"""The guard files: the files that decide whether and how the gates run."""

from forge_hooks.policy.agents import HOOKS_FOLDERS, SHARED_SETTINGS_FILES

CODEOWNERS_FILES = (
    ".github/CODEOWNERS",
    "CODEOWNERS",
    "docs/CODEOWNERS",
    ".gitlab/CODEOWNERS",
    ".gitea/CODEOWNERS",
    ".forgejo/CODEOWNERS",
)
"""In an order that agrees with GitHub's, GitLab's, Gitea's and Forgejo's own. Each is a guard file, used or not."""

# A glob with no wildcard would also cover a folder, such as a package that is named codeowners.
CODEOWNERS_GLOBS = tuple(f"{path[:-1]}?" for path in CODEOWNERS_FILES)

POLICY_FILE = "forge-hooks.toml"
SHARED_FILE = ".forge-hooks/shared.toml"
SHARED_FILES = (SHARED_FILE, f"{SHARED_FILE}.sig")
"""The copy of the shared policy that the repository follows, and its signature."""
POLICY_FILES = (POLICY_FILE, *SHARED_FILES)


def is_policy_file(path: str) -> bool:
    """In any letter case, since a checkout on Windows or macOS would take it for one."""
    return path.casefold() in POLICY_FILES


CLIENT_HOOKS = ("pre-commit", "pre-merge-commit", "pre-push")
SERVER_HOOKS = ("pre-receive",)

LEFTHOOK_FILES = tuple(
    f"{prefix}lefthook{variant}.{extension}"
    for prefix in ("", ".", ".config/")
    for variant in ("", "-local")
    for extension in ("yml", "yaml", "toml", "json", "jsonc")
)
"""The names that lefthook's settings file can have. `GUARD_FILES` has them as one glob, which is faster to match."""

_CI_FILES = (
    ".{github,gitea,forgejo}/{workflows,actions}",
    "**/*.gitlab-ci.{yml,yaml}",
    ".gitlab{/ci,-ci}",
    ".{woodpecker,circleci,buildkite,semaphore,teamcity,tekton,builds,azure-pipelines,azuredevops,cirrus,harness}",
    ".{woodpecker,drone,travis,cirrus,build,vsts-ci}.{yml,yaml}",
    ".{woodpecker,drone,cirrus}.{star,jsonnet}",
    "{,.}{appveyor,buildkite,bitbucket-pipelines,bitrise,codemagic,codefresh}.{yml,yaml}",
    "{,.}{azure-pipelines,cloudbuild,buildspec}{,-*,_*,.*}.{yml,yaml,json}",
    "**/{,*.}Jenkinsfile",
    "Jenkinsfile{.,-,_}*",
)
_TOOL_FILES = ("**/.mcp.json", ".{vscode,cursor,github}/mcp.json", ".vscode/tasks.json")
"""They name programs that an agent or an editor starts unasked."""

GUARD_FILES = (
    *POLICY_FILES,
    ".pre-commit-config.yaml",
    "prek.toml",
    "{,.,.config/}lefthook{,-local}.{yml,yaml,toml,json,jsonc}",
    ".lefthook{,-local}",
    "**/.husky{,/}",
    *_CI_FILES,
    *_TOOL_FILES,
    *CODEOWNERS_GLOBS,
    ".mailmap",
    "**/.gitattributes",
    ".gitmodules",
    *(file for file in SHARED_SETTINGS_FILES if not file.startswith(HOOKS_FOLDERS)),
    *(f"{folder}/*.json" for folder in HOOKS_FOLDERS),
)
"""Globs, matched ignoring case. A folder is also named without a final slash, so that a symlink there matches."""
