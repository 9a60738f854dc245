"""The codes of the lockfile gate."""

from forge_hooks.codes.model import Code

_LOCK_AGAIN = "Restore the lockfile and let the package manager write it again."

SOURCE_NOT_ALLOWED = Code(
    "source-not-allowed",
    "lockfiles",
    "A registry, file host or git repository is not in the `allow` list, or is not the package's pinned source.",
    "One changed address in a lockfile installs another party's code, and reviewers rarely read lockfiles.",
    "Lock again against your registry, or trust the source with `forge-hooks allow URL` and land that first.",
    may_be_excused=True,
)
PACKAGE_DENIED = Code(
    "package-denied",
    "lockfiles",
    "A lockfile or manifest has a package, or a version of one, that `lockfiles.deny` lists.",
    "The policy's owner has banned it, for instance as malware. A change is refused only if it brings the package in.",
    "Use another version or package, and lock again. Only the shared policy can excuse what it denies.",
    may_be_excused=True,
)
SOURCE_INSECURE = Code(
    "source-insecure",
    "lockfiles",
    "A source uses `http://` or `git://`, or has its TLS checks switched off.",
    "Anyone on the network path can change what is downloaded.",
    "Use https or ssh. An `allow` entry that is spelled with `http://` makes this a warning for that source.",
    may_be_excused=True,
)
SOURCE_MALFORMED = Code(
    "source-malformed",
    "lockfiles",
    "An address is read differently by different parsers, or cannot be classified.",
    "With a backslash, a dot segment, white space or an encoded host, the package manager may reach another host "
    "than the one that a reader sees.",
    _LOCK_AGAIN,
    may_be_excused=True,
)
SOURCE_CREDENTIALS = Code(
    "source-credentials",
    "lockfiles",
    "An address contains a password or token. It is a warning if a part of its path only looks like a token.",
    "Whoever can read the repository or its history gets the secret.",
    "Revoke the secret, keep the new one in the package manager's own settings or a `${VARIABLE}`, and lock again.",
    may_be_excused=True,
)
SOURCE_MISMATCH = Code(
    "source-mismatch",
    "lockfiles",
    "An address or file names another package or version than its entry does.",
    "Anyone can publish to a public registry, so a trusted host proves little unless the download is the package "
    "that the entry names. An alias that no parent declares, and npm's two trees disagreeing, count too.",
    _LOCK_AGAIN,
    may_be_excused=True,
)
SOURCE_UNPINNED = Code(
    "source-unpinned",
    "lockfiles",
    "A git source names no commit, or a reference names no version.",
    "A branch or tag can be moved to other code at any time. For an action, an image or another reference, a version "
    "tag passes, and a branch or `latest` is a warning.",
    "Pin the dependency to a full commit id, and lock again. In a reference, name a version.",
    may_be_excused=True,
)
SOURCE_OUTSIDE_REPO = Code(
    "source-outside-repo",
    "lockfiles",
    "A local path leaves the repository.",
    "What lies there differs from machine to machine, and nobody reviews it.",
    "Move the package into the repository, or depend on a published version.",
    may_be_excused=True,
)
SOURCE_CHANGED = Code(
    "source-changed",
    "lockfiles",
    "A package has left a private source for a public one, or has moved to another repository or registry.",
    "Anyone can publish under a private package's name, and a lost registry setting is enough to install that. "
    "Other moves are warnings, except in Composer, where the repository is all that identifies the code. "
    "There it is a warning only if version and commit stay, and the package does not leave the `allow` list.",
    "If the move is intended, add a `lockfiles.except` entry for the package and land that first.",
    may_be_excused=True,
)
SOURCE_ASSUMED = Code(
    "source-assumed",
    "lockfiles",
    "A source passes although nothing in the repository confirms it. This is a warning.",
    "Yarn 1 and the Python tools download the public registry's files from another host. With no `allow` list, the "
    "one https host that serves a new lockfile is assumed to be that host, unless the base shows one. The same goes "
    "for conda's channels. With `public = false`, packages "
    "with no address and no registry setting are assumed to get their registry from each user's own settings.",
    "Confirm the host with `forge-hooks allow URL`, or commit a setting that names your registry.",
    may_be_excused=True,
)
INTEGRITY_MISSING = Code(
    "integrity-missing",
    "lockfiles",
    "A download has no hash, or a reference has lost its commit or digest, or lacks one under `require_hashes`.",
    "The package manager will install whatever the source sends. It is a warning where npm recorded neither an "
    "address nor a hash, and an upgrade passes if the package never had a hash from that private source.",
    "Lock again, or pin the reference. If the index serves no hashes, add a `lockfiles.except` entry.",
    may_be_excused=True,
    points_at="hash",
)
INTEGRITY_MALFORMED = Code(
    "integrity-malformed",
    "lockfiles",
    "A hash is not one that the package manager would check.",
    "Some package managers skip a hash that they cannot parse.",
    _LOCK_AGAIN,
    may_be_excused=True,
    points_at="hash",
)
INTEGRITY_CHANGED = Code(
    "integrity-changed",
    "lockfiles",
    "The same package, version and file now has another hash, a weaker one, or none; or a new package has "
    "the hash of another.",
    "A published version does not change, so either the download or the lockfile has been altered. A version that"
    " only gains a file or a hash is usually a warning, since releases do gain wheels and platforms."
    " A SHA-256 that is replaced by a SHA-512 is an error, since the two cannot be compared.",
    "Put the earlier hash back. If the publisher really replaced the file, add a `lockfiles.except` entry.",
    may_be_excused=True,
    points_at="hash",
)
INTEGRITY_WEAK = Code(
    "integrity-weak",
    "lockfiles",
    "A download has only a SHA-1 or MD5 hash, or Gradle accepts a key's signature in place of one.",
    "Two different files can be made to share such a hash. This is a warning, unless a key may sign any file.",
    "Lock again with a current package manager.",
    may_be_excused=True,
    points_at="hash",
)
LOCKFILE_REMOVED = Code(
    "lockfile-removed",
    "lockfiles",
    "A lockfile is deleted or emptied, its manifest stays, and no other takes its place.",
    "Nothing pins the packages any more, and a lockfile that is added later has no earlier hashes to be compared with.",
    "Restore the lockfile. If the project is meant to have none, excuse it with `forge-hooks allow --path`.",
    may_be_excused=True,
    points_at="file",
)
LOCKFILE_UNREADABLE = Code(
    "lockfile-unreadable",
    "lockfiles",
    "A lockfile is not valid, has conflict markers or a key with two values, is a symlink, or is past a limit.",
    "Nothing in the file could be checked, and the package manager may still install from it.",
    "Let the package manager write it again. List a fixture that is broken on purpose in `lockfiles.ignore`.",
    may_be_excused=True,
    points_at="file",
)
LOCKFILE_UNSUPPORTED = Code(
    "lockfile-unsupported",
    "lockfiles",
    "A file is not checked in full: it is binary, of a newer or unknown format, only named like a lockfile, "
    "a template, includes one that cannot be followed, or has a source that Ruby code works out.",
    "This is a warning, but an error where the base's version was checked, since the change would end the checks.",
    "Upgrade forge-hooks, or use the package manager's text format. List a file that is no lockfile in "
    "`lockfiles.ignore`.",
    may_be_excused=True,
    points_at="file",
)
GUARD_WEAKENED = Code(
    "guard-weakened",
    "lockfiles",
    "A package manager's own protection is turned off or lowered, such as its minimum age, its approval of install "
    "scripts or its checksums.",
    "These protections are settings in committed files, so the change that brings a bad package can switch them off. "
    "An exemption for one package passes, and `deps` lists it. In an audit only checksums that are off are an error.",
    "Put the setting back, and exempt the one package that needs it. If the change is meant, first land "
    "`forge-hooks allow --path FILE --code guard-weakened --until DATE --reason TEXT`.",
    may_be_excused=True,
)
RUNS_AUTOMATICALLY = Code(
    "runs-automatically",
    "lockfiles",
    "A command that runs when someone opens, enters or installs the repository is new or altered. This is a warning.",
    "Agents' hooks, MCP servers, an editor's tasks and install scripts run unasked, with the user's credentials. "
    "Worms spread by committing them.",
    "Read the command, and any file that it starts.",
    may_be_excused=True,
)
