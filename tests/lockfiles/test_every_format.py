"""The rules that compare with the base, in each format that they can apply to."""

import json

import pytest

from forge_hooks.dependencies.ecosystems import FORMATS, format_of
from forge_hooks.lockfiles.survey import survey
from forge_hooks.policy.model import LockfilePolicy, VerifyPolicy
from tests.dependencies.formats import tiny
from tests.dependencies.formats.examples import base64
from tests.lockfiles.support import NO_LIST, POLICY, codes, digest, npm_lock, outcome, public, snapshot, sri, tarball

CORP = "https://corp.example/team"
ALLOWING = POLICY._replace(allow=(*POLICY.allow, "corp.example"))
NPM, PYPI, CRATES = public("npm"), public("pypi") + "/simple", "https://index.crates.io"
NPMRC, YARNRC = {".npmrc": f"registry={CORP}"}, {".yarnrc.yml": f"npmRegistryServer: {CORP}"}
FEED = {
    "nuget.config": f'<configuration><packageSources><add key="a" value="{CORP}"/></packageSources></configuration>'
}
PDM = {"pyproject.toml": f'[[tool.pdm.source]]\nname = "pypi"\nurl = "{CORP}"'}
SPECS = "https://cdn.cocoapods.org/"


def node(n, v, h, at):
    return {"version": v, "resolved": tarball(n, v, at), "integrity": sri(h)}


def toml(n, v, table="package"):
    return f'[[{table}]]\nname = "{n}"\nversion = "{v}"\n'


def sdist(n, v, h):
    return f'files = [{{file = "{n}-{v}.tar.gz", hash = "sha256:{digest(h)}"}}]\n'


def channel_file(n, v, at):
    return f"{at}/noarch/{n}-{v}-0.conda"


# By path: the public address, or else the settings that name a private one; and a writer, which takes a package's name,
# version, the seed of its hash, and its source.
LOCKS = {
    "package-lock.json": (NPM, lambda n, v, h, at: npm_lock({n: node(n, v, h, at)})),
    "yarn.lock": (NPM, lambda n, v, h, at: tiny.classic(f"{n}@*", **node(n, v, h, at))),
    "berry/yarn.lock": (
        YARNRC,
        lambda n, v, h, at: tiny.berry(f"{n}@npm:*", f"{n}@npm:{v}", v, checksum=tiny.checksum(sri(h))),
    ),
    "pnpm-lock.yaml": (NPMRC, lambda n, v, h, at: tiny.pnpm(f"{n}@{v}", integrity=sri(h))),
    "bun.lock": (NPMRC, lambda n, v, h, at: tiny.bun([f"{n}@{v}", "", {}, sri(h)], n)),
    "deno.lock": (NPMRC, lambda n, v, h, at: tiny.deno(npm={f"{n}@{v}": {"integrity": sri(h)}})),
    "uv.lock": (
        PYPI,
        lambda n, v, h, at: (
            f'version = 1\n{toml(n, v)}source.registry = "{at}"\n'
            f'sdist = {{url = "{at}/{n}-{v}.tar.gz", hash = "sha256:{digest(h)}"}}'
        ),
    ),
    "poetry.lock": (PYPI, lambda n, v, h, at: f'{toml(n, v)}{sdist(n, v, h)}source = {{type="legacy", url="{at}"}}'),
    "pdm.lock": (PDM, lambda n, v, h, at: toml(n, v) + sdist(n, v, h)),
    "pylock.toml": (
        PYPI,
        lambda n, v, h, at: (
            f'lock-version = "1.0"\n{toml(n, v, "packages")}'
            f'sdist = {{url = "{at}/{n}-{v}.tar.gz", hashes = {{sha256 = "{digest(h)}"}}}}'
        ),
    ),
    "Pipfile.lock": (
        PYPI,
        lambda n, v, h, at: json.dumps(
            {
                "_meta": {"sources": [{"name": "main", "url": at}]},
                "default": {n: {"version": f"=={v}", "hashes": [f"sha256:{digest(h)}"]}},
            }
        ),
    ),
    "requirements.txt": (PYPI, lambda n, v, h, at: f"-i {at}\n{n}=={v} --hash=sha256:{digest(h)}"),
    "Cargo.lock": (CRATES, lambda n, v, h, at: f'{toml(n, v)}source = "sparse+{at}/"\nchecksum = "{digest(h)}"'),
    "Gemfile.lock": (
        public("gem"),
        lambda n, v, h, at: (
            f"GEM\n  remote: {at}/\n  specs:\n    {n} ({v})\n\nCHECKSUMS\n  {n} ({v}) sha256={digest(h)}\n"
        ),
    ),
    "packages.lock.json": (
        FEED,
        lambda n, v, h, at: json.dumps(
            {"version": 1, "dependencies": {"net8.0": {n: {"resolved": v, "contentHash": base64(h, "sha512")}}}}
        ),
    ),
    "Podfile.lock": (
        SPECS,
        lambda n, v, h, at: (
            f"PODS:\n- {n} ({v})\nSPEC REPOS:\n  {at}:\n  - {n}\nSPEC CHECKSUMS:\n  {n}: {digest(h, 'sha1')}\n"
        ),
    ),
    "pubspec.lock": (
        "https://pub.dev",
        lambda n, v, h, at: json.dumps(
            {
                "packages": {
                    n: {"source": "hosted", "version": v, "description": {"name": n, "url": at, "sha256": digest(h)}}
                }
            }
        ),
    ),
    "mix.lock": (
        "hexpm",
        lambda n, v, h, at: f'%{{"{n}": {{:hex, :{n}, "{v}", "{digest(h)}", [], [], "{at}", "{digest(h)}"}}}}',
    ),
    ".terraform.lock.hcl": (
        "https://registry.terraform.io",
        lambda n, v, h, at: (
            f'provider "{at.split("/")[2]}/acme/{n}" {{\nversion = "{v}"\nhashes = ["zh:{digest(h)}"]\n}}\n'
        ),
    ),
    "pixi.lock": (
        "https://index.example/conda-forge",
        lambda n, v, h, at: f"version: 6\npackages:\n- conda: {channel_file(n, v, at)}\n  sha256: {digest(h)}\n",
    ),
    "conda-lock.yml": (
        "https://index.example/conda-forge",
        lambda n, v, h, at: (
            f"version: 1\npackage:\n- name: {n}\n  version: {v}\n  manager: conda\n"
            f"  url: {channel_file(n, v, at)}\n  hash: {{sha256: {digest(h)}}}\n"
        ),
    ),
    "conda-linux-64.lock": (
        "https://index.example/conda-forge",
        lambda n, v, h, at: f"@EXPLICIT\n{channel_file(n, v, at)}#{digest(h)}\n",
    ),
}
# These name no registry.
UNSOURCED = {
    "go.sum": lambda n, v, h, at: f"m.example/{n} v{v} h1:{base64(h, 'sha256')}\n",
    "gradle/verification-metadata.xml": lambda n, v, h, at: (
        f'<verification-metadata><component group="g" name="{n}" version="{v}"><artifact name="{n}-{v}.pom">'
        f'<sha256 value="{digest(h)}"/></artifact></component></verification-metadata>'
    ),
}
# These lock a commit or a tool, which several names can share.
BY_COMMIT = {
    "composer.lock": (
        "https://github.com/acme",
        lambda n, v, h, at: json.dumps(
            {
                "packages": [
                    {
                        "name": f"acme/{n}",
                        "version": v,
                        "source": {"type": "git", "url": f"{at}/{n}.git", "reference": digest(h, "sha1")},
                        "dist": {"type": "zip", "url": f"{at}/{n}/archive/{digest(h, 'sha1')}.zip"},
                    }
                ]
            }
        ),
    ),
    "Package.resolved": (
        "https://github.com/acme",
        lambda n, v, h, at: json.dumps(
            {
                "version": 2,
                "pins": [
                    {
                        "identity": n,
                        "kind": "remoteSourceControl",
                        "location": f"{at}/{n}.git",
                        "state": {"version": v, "revision": digest(h, "sha1")},
                    }
                ],
            }
        ),
    ),
    "gradle-wrapper.properties": (
        "https://services.gradle.org/distributions",
        lambda n, v, h, at: f"distributionUrl={at}/gradle-{v}-bin.zip\ndistributionSha256Sum={digest(h)}\n",
    ),
}


def errors(before, after, policy=ALLOWING):
    return codes(finding for finding in outcome(before, after, policy).findings if finding.severity == "error")


def test_the_tables_have_every_lockfile_format():
    covered = {format_of(path) for path in (*LOCKS, *UNSOURCED, *BY_COMMIT)}
    left = {each.names[0] for each in FORMATS if not (each.is_settings or each.has_references) and each not in covered}
    assert left == {"bun.lockb", "gradle.lockfile", "flake.lock"}


@pytest.mark.parametrize("path", LOCKS | BY_COMMIT)
def test_a_private_package_goes_public_only_with_its_version_and_hash(path):
    source, write = (LOCKS | BY_COMMIT)[path]
    settings, public_source = (source, "") if isinstance(source, dict) else ({}, source)
    before = {path: write("kit", "1.0.0", "a", CORP), **settings}
    assert errors(before, {path: write("kit", "99.0.0", "b", CORP), **settings}) == ""
    assert errors(before, {path: write("kit", "99.0.0", "b", public_source)}) == "source-changed"
    assert errors(before, {f"moved/{path}": write("kit", "99.0.0", "b", public_source)}) == "source-changed"
    if path != "composer.lock":  # There, any move to another repository is refused.
        assert errors(before, {path: write("kit", "1.0.0", "a", public_source)}) == ""
    assert errors(before, {}) == ""


@pytest.mark.parametrize("path", [*LOCKS, *UNSOURCED])
def test_a_new_package_cannot_have_the_hash_of_another(path):
    write = UNSOURCED.get(path) or LOCKS[path][1]
    before = {path: write("kit", "1.0.0", "a", CORP)}
    assert errors(before, {path: write("other", "1.0.0", "a", CORP)}) == "integrity-changed"
    assert errors(before, {path: write("other", "1.0.0", "b", CORP)}) == ""
    assert errors(before, before | {f"second/{path}": write("other", "1.0.0", "a", CORP)}) == "integrity-changed"


@pytest.mark.parametrize(
    ("path", "old", "new"), [("go.sum", " h1:", "/go.mod h1:"), ("gradle/verification-metadata.xml", ".pom", ".jar")]
)
def test_some_files_are_the_same_in_several_packages(path, old, new):
    before, after = ({path: UNSOURCED[path](name, "1.0.0", "a", "").replace(old, new)} for name in ("kit", "fork"))
    assert errors(before, after) == ""


@pytest.mark.parametrize(
    ("path", "start"),
    [("requirements.txt", " --hash"), ("Gemfile.lock", "CHECKSUMS"), ("gradle-wrapper.properties", "distributionSha")],
)
def test_an_upgrade_cannot_drop_a_hash_that_is_optional(path, start):
    old, new = ((LOCKS | BY_COMMIT)[path][1]("kit", version, version, CORP) for version in ("1.0.0", "2.0.0"))
    assert errors({path: old}, {path: new.partition(start)[0]}) == "integrity-missing"
    assert errors({path: old.partition(start)[0]}, {path: new.partition(start)[0]}) == ""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"package.json": '{"dependencies": {"@a/b": "1"}}', ".npmrc": f"@a:registry={CORP}"}, {".npmrc": ""}),
        ({"requirements.txt": f"-i {CORP}\nkit"}, {"requirements.txt": "kit"}),
        ({"requirements.txt": f"--extra-index-url {CORP}\nkit==1"}, {"requirements.txt": "kit==99"}),
        ({"requirements.txt": "-r index.txt\nkit", "index.txt": f"-i {CORP}"}, {"index.txt": ""}),
        ({"requirements.txt": f"-i {CORP}\n-r a.txt", "a.txt": "kit"}, {"requirements.txt": "-r a.txt"}),
        ({"Gemfile": f'source "{CORP}" do\ngem "a"\nend'}, {"Gemfile": f'source "{public("gem")}"\ngem "a"'}),
        ({"Cargo.toml": '[dependencies]\na = {registry = "corp"}'}, {"Cargo.toml": '[dependencies]\na = "1"'}),
    ],
)
def test_a_lost_setting_moves_the_packages_that_no_hash_pins(before, after):
    assert errors(before, before | after) == "source-changed"


def test_a_package_that_goes_public_cannot_gain_a_hash():
    kit = f"kit==1 --hash=sha256:{digest('a')}"
    after = f"{kit} --hash=sha256:{digest('b')}\nnew==1 --hash=sha256:{digest('c')}"
    assert errors({"requirements.txt": f"-i {CORP}\n{kit}"}, {"requirements.txt": after}) == "source-changed"


def test_a_pinned_package_keeps_its_setting_even_if_its_hash_stays():
    lock = {"pnpm-lock.yaml": tiny.pnpm("@a/b@1.0.0", integrity=sri())}
    before = lock | {".npmrc": f"@a:registry={CORP}"}
    assert errors(before, lock) == ""
    assert errors(before, lock, ALLOWING._replace(pin=(("@a/*", CORP),))) == "source-changed"


def test_another_package_manager_may_take_over_but_not_upgrade_in_public():
    before = {"package.json": "{}", "package-lock.json": LOCKS["package-lock.json"][1]("kit", "1.0.0", "a", CORP)}
    for version, expected in (("1.0.0", ""), ("99.0.0", "source-changed")):
        after = {"package.json": "{}", "yarn.lock": LOCKS["berry/yarn.lock"][1]("kit", version, "b", "")}
        assert errors(before, after) == expected


def test_a_flakes_input_cannot_leave_a_private_host_at_another_commit():
    def lock(url, seed):
        locked = {"type": "git", "url": f"{url}/kit", "rev": digest(seed, "sha1"), "narHash": sri(seed, "sha256")}
        nodes = {"root": {"inputs": {"kit": "kit"}}, "kit": {"locked": locked}}
        return {"flake.lock": json.dumps({"version": 7, "root": "root", "nodes": nodes})}

    assert errors(lock(CORP, "a"), lock("https://github.com/acme", "a")) == ""
    assert errors(lock(CORP, "a"), lock("https://github.com/acme", "b")) == "source-changed"


def test_yarns_file_host_is_public():
    def lock(host, version):
        usual = [tiny.classic(f"{name}@*", **node(name, "1.0.0", name, "https://files.example")) for name in "ab"]
        return {"yarn.lock": "".join([*usual, tiny.classic("kit@*", **node("kit", version, version, host))])}

    assert errors(lock("https://files.example", "1.0.0"), lock(NPM, "2.0.0")) == ""
    assert errors(lock("https://corp.example", "1.0.0"), lock("https://files.example", "2.0.0")) == "source-changed"


@pytest.mark.parametrize("private", ["a", "abcde"])
def test_the_file_host_is_not_the_one_with_most_packages(private):
    def lock(host, version):
        hosts = {"z": "https://files.example", **dict.fromkeys(private, "https://corp.example")}
        usual = [tiny.classic(f"{name}@*", **node(name, "1.0.0", name, at)) for name, at in hosts.items()]
        return {"yarn.lock": "".join([*usual, tiny.classic("kit@*", **node("kit", version, version, host))])}

    def moved(old, new, *mirrors):
        policy = LockfilePolicy(allow=("files.example", "corp.example"), verify=VerifyPolicy(mirrors=mirrors))
        return codes(outcome(lock(f"https://{old}", "1.0.0"), lock(f"https://{new}", "2.0.0"), policy).findings)

    assert moved("corp.example", "files.example") == "source-changed"
    assert moved("corp.example", "files.example", "https://files.example/") == "source-changed"
    assert moved("files.example", "corp.example", "https://files.example/") == ""
    assert moved("corp.example", "corp.example") == moved("files.example", "files.example") == ""


@pytest.mark.parametrize("login", ["t/{}/acme", "token/{}/acme", "auth/{}", "priv/{}/acme", ":_authToken={}"])
@pytest.mark.parametrize("path", sorted(LOCKS.keys() - {"mix.lock", ".terraform.lock.hcl"}))
def test_a_labelled_token_is_refused_and_never_shown(path, login):
    token = digest("token")[:20]
    source, write = LOCKS[path]
    private = f"{CORP}/{login.format(token)}"
    files = {path: write("kit", "1.0.0", "a", private)}
    files |= {name: text.replace(CORP, private) for name, text in (source if isinstance(source, dict) else {}).items()}
    result = outcome({}, files, ALLOWING)
    assert "source-credentials" in codes(result.findings).split()
    assert token not in repr((result.findings, result.dependencies, survey(snapshot(files), NO_LIST)))


@pytest.mark.parametrize("name", ["oauth2-client", "AuthClient2", "$TOKEN"])
def test_a_name_after_a_label_is_no_token(name):
    assert outcome({}, {".npmrc": f"registry={CORP}/auth/{name}/"}, ALLOWING).findings == []


def test_a_channel_behind_a_variable_is_trusted_alone():
    def lock(channel):
        return {"pixi.lock": LOCKS["pixi.lock"][1]("kit", "1.0", "a", f"https://corp.example/t/$TOKEN/{channel}")}

    policy = NO_LIST._replace(allow=tuple(source.prefix for source in survey(snapshot(lock("acme")), NO_LIST)))
    assert errors({}, lock("acme"), policy) == ""
    assert errors({}, lock("stranger"), policy) == "source-not-allowed"


def test_only_the_very_password_of_the_base_is_known():
    def manifest(seed, revision):
        address = f"git+https://ci:{digest(seed)}@corp.example/kit.git#{revision}"
        return {"package.json": json.dumps({"dependencies": {"kit": address}})}

    assert errors(manifest("a", "v1"), manifest("a", "v2")) == ""
    assert errors(manifest("a", "v1"), manifest("b", "v1")) == "source-credentials"
