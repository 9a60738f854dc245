import json
import shlex

import pytest

from forge_hooks.dependencies.behaviour.files import KIND_BY_NAME
from forge_hooks.dependencies.behaviour.protections import EXEMPTIONS, PROTECTIONS
from forge_hooks.dependencies.behaviour.strengths import DAY, MINUTE, age
from tests.lockfiles.support import POLICY, audited, change, codes, npm_lock, outcome

WEAKENED = "guard-weakened"
PNPM = "pnpm-workspace.yaml"
NUGET = '<configuration><config><add key="signatureValidationMode" value="{}"/></config></configuration>'
LOWERED = [
    (".npmrc", "min-release-age=7", "min-release-age=1"),
    (".npmrc", "min-release-age=7", "min-release-age=7\nmin-release-age=0"),
    (".npmrc", "min-release-age=7", "[other]\nmin-release-age=7"),
    (".npmrc", "min-release-age=7", "min-release-age=${DAYS}"),
    (".npmrc", "ignore-scripts", "; ignore-scripts"),
    (".npmrc", "fund=false", "dangerously-allow-all-scripts"),
    (".npmrc", "allow-git=root", "allow-git=all"),
    (".npmrc", "min-release-age-exclude[]=a", "min-release-age-exclude[]=a\nmin-release-age-exclude[]=**"),
    (".npmrc", "minimum-release-age=4320", "fund=false"),
    (PNPM, "minimumReleaseAge: 7200", "minimumReleaseAge: 0"),
    (PNPM, "packages: [web]", "minimumReleaseAge: 0"),
    (PNPM, "packages: [web]", "dangerouslyAllowAllBuilds: true"),
    (PNPM, "packages: [web]", "trustLockfile: true"),
    (PNPM, "packages: [web]", "blockExoticSubdeps: false"),
    (PNPM, "packages: [web]", "neverBuiltDependencies: []"),
    (PNPM, "trustPolicyIgnoreAfter: 43200", "trustPolicyIgnoreAfter: 1"),
    (PNPM, "trustPolicy: no-downgrade", "trustPolicy: off"),
    (PNPM, "minimumReleaseAgeExclude: [a]", "minimumReleaseAgeExclude: ['*']"),
    (PNPM, "minimumReleaseAgeExclude: [a]", "minimumReleaseAgeExclude: ['!a']"),
    (PNPM, "allowBuilds: {a: true}", "allowBuilds: {'@*/*': true}"),
    (".yarnrc.yml", "npmMinimalAgeGate: 3d", "npmMinimalAgeGate: 4000"),
    (".yarnrc.yml", "enableScripts: false", "nodeLinker: pnp"),
    (".yarnrc.yml", "nodeLinker: pnp", "checksumBehavior: ignore"),
    ("bunfig.toml", "install.minimumReleaseAge = 86400", "install.minimumReleaseAge = 60"),
    ("bunfig.toml", "install.security.scanner = 'scan'", "install.exact = true"),
    ("deno.jsonc", '{"minimumDependencyAge": {"age": "P3D"}} // wait', '{"minimumDependencyAge": 60}'),
    ("pyproject.toml", "tool.uv.exclude-newer = '1 week'", "tool.uv.exclude-newer = 'PT24H'"),
    ("pyproject.toml", "tool.uv.exclude-newer = '1 week'", "tool.uv.exclude-newer = '2999-01-01'"),
    ("uv.toml", "offline = false", "index-strategy = 'unsafe-best-match'"),
    ("uv.toml", "pip.require-hashes = true", "pip.require-hashes = false"),
    ("poetry.toml", "solver.min-release-age = 7", "solver.min-release-age = 0"),
    ("pixi.toml", "workspace.exclude-newer = '7d'", "workspace.name = 'a'"),
    ("pixi.toml", "workspace.exclude-newer.cutoff = '7d'", "workspace.exclude-newer.cutoff = '1d'"),
    ("pdm.toml", "strategy.exclude-newer = '7d'", "strategy.exclude-newer = '12h'"),
    (".cargo/config.toml", "registry.global-min-publish-age = '1 month'", "registry.global-min-publish-age = '2 days'"),
    (".bundle/config", 'BUNDLE_COOLDOWN: "7"', 'BUNDLE_COOLDOWN: "0"'),
    ("composer.json", '{"config": {"allow-plugins": {"a/b": true}}}', '{"config": {"allow-plugins": true}}'),
    ("NuGet.Config", NUGET.format("require"), NUGET.format("accept")),
]


def rows(before, after):
    return [(row.package, *row.old, *row.new, *row.marks) for row in outcome(before, after).dependencies.changes]


def verdict(before, after, **options):
    return codes(outcome(before, after, **options).findings)


def managed_by(version):
    return {"package.json": json.dumps({"packageManager": version})}


@pytest.mark.parametrize(("path", "strong", "weak"), LOWERED)
def test_lowering_is_refused_and_listed_and_raising_passes(path, strong, weak):
    path = f"web/{path}"
    assert change(path, strong, weak) == WEAKENED
    assert [row[-1] for row in rows({path: strong}, {path: weak})] == [WEAKENED]
    assert change(path, weak, strong) == ""
    assert change(path, weak, f"\ufeff{weak}\n".replace("\n", "\r\n")) == ""


def test_every_place_is_in_a_file_that_is_read():
    assert {place.split()[0] for rule in (*PROTECTIONS, *EXEMPTIONS) for place in rule.places} <= KIND_BY_NAME.keys()


@pytest.mark.parametrize(
    ("path", "old", "new", "setting"),
    [
        (PNPM, "allowBuilds: {a: false}", "allowBuilds: {a: true, b: false, c: set this to true}", "allowBuilds"),
        (PNPM, "minimumReleaseAgeExclude: [b]", "minimumReleaseAgeExclude: [a, b]", "minimumReleaseAgeExclude"),
        ("package.json", "{}", '{"allowScripts": {"a": true}}', "allowScripts"),
        ("package.json", "{}", '{"dependenciesMeta": {"a": {"built": true}, "b": {}}}', "dependenciesMeta"),
        ("uv.toml", "offline = false", "exclude-newer-package = {a = false}", "exclude-newer-package"),
    ],
)
def test_an_exemption_for_one_package_is_only_listed(path, old, new, setting):
    assert change(path, old, new) == ""
    assert rows({path: old}, {path: new}) == [("a", setting, "exemption")]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({".npmrc": "minimum-release-age=1440"}, {PNPM: "minimumReleaseAge: 1440"}),
        ({".npmrc": "ignore-scripts=true"}, {PNPM: "ignoreScripts: true"}),
        ({"web/.npmrc": "min-release-age=3"}, {".npmrc": "min-release-age=3"}),
        ({"web/.npmrc": "min-release-age=3", "web/package.json": "{}"}, {}),
        ({"a/.npmrc": "allow-git=all", "a/package.json": "{}"}, {"b/.npmrc": "allow-git=all", "b/package.json": "{}"}),
        ({"package.json": '{"pnpm": {"onlyBuiltDependencies": ["a"]}}'}, {PNPM: "allowBuilds: {a: true}"}),
        ({"uv.toml": "exclude-newer = '2020-01-01'"}, {"uv.toml": "exclude-newer = '2021-01-01'"}),
        ({}, {PNPM: "minimumReleaseAge: 60"}),
        ({}, {".npmrc": "package-lock=false"}),
        ({}, {"gradle.properties": "org.gradle.dependency.verification=off"}),
        (managed_by("pnpm@11.1.0") | {PNPM: "minimumReleaseAge: 1440"}, managed_by("pnpm@11.1.0")),
        (managed_by("yarn@4.9.0"), managed_by("yarn@4.16.0") | {".yarnrc.yml": "enableScripts: true"}),
    ],
)
def test_what_leaves_an_install_as_safe_as_it_was_is_silent(before, after):
    assert (verdict(before, after), rows(before, after)) == ("", [])


@pytest.mark.parametrize(
    ("kept", "before", "after"),
    [
        ({}, {".npmrc": "min-release-age=3"}, {}),
        ({".npmrc": "minimum-release-age=1440"}, {}, {PNPM: "minimumReleaseAge: 5"}),
        ({".npmrc": "min-release-age=3"}, {}, {"web/.npmrc": "min-release-age=0"}),
        ({"pyproject.toml": "tool.uv.exclude-newer = '7 days'"}, {}, {"uv.toml": ""}),
        ({"package-lock.json": npm_lock({})}, {}, {".npmrc": "package-lock=false"}),
        (managed_by("pnpm@10.20.0"), {PNPM: "minimumReleaseAge: 1440"}, {}),
        (managed_by("pnpm@11.1.0"), {}, {PNPM: "minimumReleaseAge: 60"}),
        ({}, {"a/.npmrc": "min-release-age=3", "a/package.json": "{}"}, {"b/.npmrc": "min-release-age=0"}),
        ({}, {"poetry.toml": "solver.min-release-age = 7"}, {"poetry.toml": "[solver"}),
        (
            {"gradle/verification-metadata.xml": "<verification-metadata/>"},
            {},
            {"gradle.properties": "org.gradle.dependency.verification = lenient"},
        ),
    ],
)
def test_the_setting_in_force_is_what_counts(kept, before, after):
    assert verdict(kept | before, kept | after) == WEAKENED


def test_merges_samples_ignored_files_and_audits():
    strong, weak = {PNPM: "minimumReleaseAge: 7200"}, {PNPM: "minimumReleaseAge: 0"}
    assert verdict(strong, weak, merged=[weak]) == ""
    assert verdict(strong, weak, merged=[strong]) == WEAKENED
    assert verdict(strong, weak, policy=POLICY._replace(ignore=(PNPM,))) == ""
    assert change(f"fixtures/{PNPM}", strong[PNPM], weak[PNPM]) == f"({WEAKENED})"
    assert (codes(audited(strong)), codes(audited(weak))) == ("", f"({WEAKENED})")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90 * MINUTE), ("1w 2d", 9 * DAY), ("P1DT12H", 1.5 * DAY), ("PT5M", 5 * MINUTE), ("soon", 0), ("-5", 0)],
)
def test_ages(text, seconds):
    assert age(MINUTE)(text) == seconds


def test_the_refusal_names_the_line_and_its_way_out_works(repo):
    repo.commit({"forge-hooks.toml": "version = 1\n", PNPM: "packages: [web]\nminimumReleaseAge: 7200\n"})
    repo.stage({PNPM: "packages: [web]\nminimumReleaseAge: 0\n"})
    (finding,) = repo.check("--staged").json["findings"]
    assert finding["line"] == 2
    assert (
        finding["message"] == "minimumReleaseAge goes from 7200 to 0, which turns off the minimum age of new versions"
    )
    assert "7200 -> 0  guard-weakened" in repo.forge_ok("deps").out
    repo.forge_ok(*shlex.split(finding["fix"].partition("forge-hooks ")[2]))
    repo.git("commit", "-qm", "allow", "forge-hooks.toml")
    assert repo.check("--staged").code == 0


def test_nested_aliases_are_not_expanded():
    levels = ["a0: &a0 [x, x]", *(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 20))]
    text = "\n".join([*levels, *(f"{key}: *a19" for key in ("minimumReleaseAge", "allowBuilds", "pnpmfile"))])
    assert [row[:2] for row in rows({}, {PNPM: text})] == [("minimumReleaseAge", "[...]")]


def test_pixis_age_may_move_into_its_table():
    before, after = ({"pixi.toml": f"workspace.{key} = '7d'"} for key in ("exclude-newer", "exclude-newer.cutoff"))
    assert verdict(before, after) == ""
