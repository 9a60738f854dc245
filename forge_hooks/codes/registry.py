"""The codes of the lockfile gate that come from asking registries."""

from forge_hooks.codes.model import Code

_ALLOW = "`forge-hooks allow --package NAME@VERSION --code CODE --until DATE --reason TEXT`"

PACKAGE_NOT_FOUND = Code(
    "package-not-found",
    "lockfiles",
    "The registry has no such package or version.",
    "Anyone can publish a made-up name later. A version can also have been removed as malware, and some private "
    "registries answer this way to a user who is not logged in.",
    "Correct or remove the dependency, and lock again.",
    may_be_excused=True,
)
REGISTRY_MISMATCH = Code(
    "registry-mismatch",
    "lockfiles",
    "The registry lists another hash, file or repository for that version.",
    "Either the lockfile was edited, or it was locked against different content.",
    "Restore the lockfile and let the package manager write it again.",
    may_be_excused=True,
)
VERSION_TOO_NEW = Code(
    "version-too-new",
    "lockfiles",
    "A version is younger than the policy's `min_age`.",
    "A short wait gives others time to notice a malicious release before you install it.",
    f"Use an older version, or wait until the time in the message. For an urgent patch, run {_ALLOW}.",
    may_be_excused=True,
)
PACKAGE_TOO_NEW = Code(
    "package-too-new",
    "lockfiles",
    "A package that is new to the repository is younger than the policy's `min_package_age`.",
    "Attackers register names that are misspelt or that agents make up.",
    f"Check that it is the package that you mean. Then wait, or run {_ALLOW}.",
    may_be_excused=True,
)
PACKAGE_MALICIOUS = Code(
    "package-malicious",
    "lockfiles",
    "OSV has a malware record for that version.",
    "The message gives the record's id. A record names no registry, so it can be about a public package that has "
    "the same name as your private one.",
    "Remove the package. List your own packages in `lockfiles.verify.internal`.",
    may_be_excused=True,
)
VERSION_WITHDRAWN = Code(
    "version-withdrawn",
    "lockfiles",
    "The publisher has yanked, deprecated or abandoned that version.",
    "It can still be installed, so this is a warning.",
    "Move to a version that its publisher still supports.",
    may_be_excused=True,
)
AGE_UNKNOWN = Code(
    "age-unknown",
    "lockfiles",
    "The policy asks for an age, and the registry gives no date.",
    "Many private registries record none. This is a warning.",
    "Check the age yourself. List your own packages in `lockfiles.verify.internal`.",
    may_be_excused=True,
)
REGISTRY_UNREACHABLE = Code(
    "registry-unreachable",
    "lockfiles",
    "A registry or OSV gave no usable answer, refused the login, or is not allowed by the policy.",
    "In a clone this is a warning, after 10 seconds at most. With `--verify`, on the server and in CI, the exit "
    "code is 3. An agent's install is refused.",
    "Follow the message, and run the check again. `FORGE_HOOKS_OFFLINE=1` keeps a clone's hooks from asking.",
    may_be_warning=False,
    may_be_excused=True,
)
NOT_VERIFIED = Code(
    "not-verified",
    "lockfiles",
    "Some packages could not be compared with a registry, or a variable decides what a reference fetches.",
    "They come from git or a URL, belong to an ecosystem that is not asked, or have a hash that the registry does "
    "not list. This warning appears once in a report, and gives each reason. It refuses an agent's install whose "
    "packages are known only once the command runs.",
    "Review those packages yourself. The offline rules still apply to them.",
    may_be_excused=True,
)
PROVENANCE_LOST = Code(
    "provenance-lost",
    "lockfiles",
    "A version lacks the provenance that the base's version had. This is a warning.",
    "A thief who has a maintainer's token cannot publish from the project's own workflow. But maintainers also "
    "publish by hand now and then.",
    "Ask the maintainers whether they published it, or stay on the earlier version.",
    may_be_excused=True,
)
INSTALL_SCRIPT_ADDED = Code(
    "install-script-added",
    "lockfiles",
    "A version runs code when it is installed, and the base's version did not. This is a warning.",
    "That is how most hijacked packages reach a developer's credentials.",
    "Read the script before anyone installs it.",
    may_be_excused=True,
)
VERSION_SUSPICIOUS = Code(
    "version-suspicious",
    "lockfiles",
    "A version has lost its provenance, and gained an install script or a dependency that is new to the repository.",
    "Each is common alone. Together they are the mark of a release made with a stolen token.",
    f"Stay on the earlier version. If you have read the new one and trust it, run {_ALLOW}.",
    may_be_excused=True,
)
COMMIT_NOT_IN_REPOSITORY = Code(
    "commit-not-in-repository",
    "lockfiles",
    "A newly pinned commit is on no branch or tag of its repository, or is on no branch though the base's commit is.",
    "A forge serves the commits of every fork under the parent's name, and a stolen token can move a tag to one.",
    f"Pin a commit from one of the repository's branches. If you have read this one and trust it, run {_ALLOW}.",
    may_be_excused=True,
)
