"""Gradle's locks, wrapper and verification metadata."""

import pytest

from tests.dependencies.formats.examples import (
    CHANGED,
    GRADLE_LOCK,
    GRADLE_VERIFICATION,
    GRADLE_WRAPPER,
    LOST,
    NOT_ALLOWED,
    OTHER,
    UNREADABLE,
    A,
    B,
)
from tests.lockfiles.support import COMMIT, EVIL, audited, digest, outcome

JAR, POM = f'<sha256 value="{A}"/>', f'<sha256 value="{B}"/>'
ALSO = f'><also-trust value="{OTHER}"/></sha256>'
TRUST = '<trust file=".*-(sources|javadoc)[.]jar" regex="true"/>'


def test_a_lock_gives_versions_in_both_layouts():
    old = {"gradle/dependency-locks/main.lockfile": "org.example:alpha:0.9\n"}
    changes = outcome(old, dict([GRADLE_LOCK])).dependencies.changes
    assert {(row.package, row.old, row.new) for row in changes} == {
        ("org.example:alpha", ("0.9",), ()),
        ("org.example:alpha", (), ("1.0",)),
    }


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("services.gradle.org", "elsewhere.example", NOT_ALLOWED),
        ("services.gradle.org", "services.gradle.org\\\n  .elsewhere.example", NOT_ALLOWED),
        (".zip\n", f".zip\ndistribution\\u0055rl {EVIL}/a.zip\n", NOT_ALLOWED),
        ("services.gradle.org", "files.example", ""),
        ("https", "http", "source-insecure"),
        ("https\\://services.gradle.org", "../../..", "source-outside-repo"),
        (A, OTHER, CHANGED),
        ("distributionSha256Sum", "#", f"(integrity-missing) {CHANGED}"),
        ("distributionUrl", "#", UNREADABLE),
    ],
)
def test_wrapper_edits(old, new, expected):
    assert GRADLE_WRAPPER.after(old, new) == expected


def test_each_kind_of_distribution_has_its_own_checksum():
    after = GRADLE_WRAPPER.edited("-bin", "-all").edited(A, OTHER)
    assert outcome(dict([GRADLE_WRAPPER]), dict([after])).findings == []


def test_a_wrapper_without_a_checksum_is_told_what_to_add():
    [finding] = audited(dict([GRADLE_WRAPPER.edited(A, "")]))
    assert (finding.severity, finding.fix.split(",")[0]) == ("warning", "add distributionSha256Sum")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (A, OTHER, CHANGED),
        (B, OTHER, CHANGED),
        (JAR, "", LOST),
        (JAR, f'<pgp value="{COMMIT}"/>', CHANGED),
        (JAR, f'<sha1 value="{digest("a", "sha1")}"/>', f"(integrity-weak) {CHANGED}"),
        (JAR, f'<sha512 value="{digest("a", "sha512")}"/>', CHANGED),
        (POM, f'{POM}<sha512 value="{digest("b", "sha512")}"/>', ""),
        (JAR, JAR.replace("/>", ALSO), CHANGED),
        (POM, POM.replace("/>", ALSO), f"({CHANGED})"),
        ("</component>", f'<artifact name="alpha-1.0.module">{JAR}</artifact></component>', ""),
        ("</component>", f'<artifact name="alpha-1.0.jar">{POM}</artifact></component>', CHANGED),
        (">true<", ">false<", "(integrity-missing)"),
        (TRUST, '<trust file="gradle-[0-9.]+-src\\.zip" regex="true"/>', ""),
        (TRUST, '<trust group="org.example"/>', "(integrity-missing)"),
        (TRUST, '<trust file=".*|-sources[.]jar" regex="true"/>', "(integrity-missing)"),
        (TRUST, f'<trust file=".*|{"a" * 300}-sources[.]jar" regex="true"/>', "(integrity-missing)"),
        (TRUST, '<trust group=".*" regex="true"/>', "integrity-missing"),
        (TRUST, '<trust file="[\\w.a-z-]+[.]jar" regex="true"/>', "integrity-missing"),
        (
            TRUST,
            '<trusted-key id="A" group=".*" regex="true"><trusting group="a"/></trusted-key>',
            "(integrity-weak) integrity-weak",
        ),
        ("<verify-metadata>true", "<verify-metadata> true", "(integrity-missing)"),
        (TRUST, f'<trusted-key id="{COMMIT}" group="org.example"/>', "(integrity-weak)"),
        (TRUST, f'<trusted-key id="{COMMIT}"><trusting group=".*" regex="true"/></trusted-key>', "integrity-weak"),
        (TRUST, JAR, UNREADABLE),
        (' group="org.example"', "", UNREADABLE),
    ],
)
def test_verification_edits(old, new, expected):
    assert GRADLE_VERIFICATION.after(old, new) == expected
