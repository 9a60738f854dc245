""".terraform.lock.hcl, and the CLI's settings."""

import pytest

from tests.dependencies.formats.examples import (
    CHANGED,
    H1,
    HOST,
    LOST,
    NOT_ALLOWED,
    OTHER,
    TERRAFORM,
    TERRAFORM_SETTINGS,
    UNREADABLE,
    A,
    B,
    base64,
)
from tests.lockfiles.support import EVIL, codes, outcome

OTHER_H1 = f'"h1:{base64("other", "sha256")}",'
ZH = f'    "zh:{A}",\n    "zh:{B}",\n'


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("registry.terraform.io", "elsewhere.example", NOT_ALLOWED),
        (A, OTHER, CHANGED),
        (H1, OTHER_H1, f"({CHANGED})"),
        (f"{H1}\n{ZH}", OTHER_H1, CHANGED),
        (H1, H1 + OTHER_H1, f"({CHANGED})"),
        (H1, f'{H1} "zh:{OTHER}",', CHANGED),
        (H1, "", ""),
        (ZH, "", ""),
        (f"{H1}\n{ZH}", "", LOST),
        ("acme/alpha", "alpha", UNREADABLE),
        ("acme/alpha", "acme/\\u0061lpha", UNREADABLE),
        ("constraints", "version", UNREADABLE),
    ],
)
def test_edits(old, new, expected):
    assert TERRAFORM.after(old, new) == expected


def test_a_file_that_was_locked_against_a_mirror_may_gain_the_registrys_hashes():
    assert TERRAFORM.edited(ZH, "").after(H1, H1 + ZH) == f"({CHANGED})"


def test_the_two_registries_have_their_own_hashes():
    after = TERRAFORM.edited("terraform.io", "opentofu.org").edited(A, OTHER)
    assert outcome(dict([TERRAFORM]), dict([after])).findings == []


@pytest.mark.parametrize(("old", "new", "expected"), [(H1, OTHER_H1, ""), (A, OTHER, CHANGED)])
def test_a_new_project_may_be_locked_on_another_platform(old, new, expected):
    after = dict([TERRAFORM]) | {f"new/{TERRAFORM.path}": TERRAFORM.edited(old, new).text}
    assert codes(outcome(dict([TERRAFORM]), after).findings) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (f"{HOST}/providers", EVIL, NOT_ALLOWED),
        (f"{HOST}/v1", EVIL, NOT_ALLOWED),
        ("host ", f'HOST "a" {{ Services = {{ "modules.v1" = "{EVIL}" }} }}\nhost ', NOT_ALLOWED),
        ("direct {", 'oci_mirror { repository_template = "elsewhere.example/${namespace}/${type}"', NOT_ALLOWED),
        ("direct {", 'filesystem_mirror { path = "/opt/providers"', "source-outside-repo"),
        ("direct {", 'dev_overrides { "acme/alpha" = "/opt/alpha" }\ndirect {', "source-outside-repo"),
        ("direct {", f'/* network_mirror {{ url = "{EVIL}" }} */ direct {{', ""),
    ],
)
def test_settings_edits(old, new, expected):
    assert TERRAFORM_SETTINGS.after(old, new) == expected
