import pytest

from forge_hooks.registry.protocols import python
from tests.dependencies.formats.samples import SAMPLES
from tests.lockfiles.support import INDEX, digest, public
from tests.registry.protocols.examples import python_file, python_files
from tests.registry.server import status
from tests.registry.support import AGES, ALLOW, MALWARE, registries_for, serve_osv, verdict

ALPHA = f"{INDEX}/alpha/"
PINNED = f"alpha==1.0 --hash=sha256:{digest('alpha')}\n"


@pytest.mark.parametrize("name", ["uv", "poetry", "pdm", "pylock", "pipfile"])
def test_every_python_format_is_verified(server, monkeypatch, name):
    monkeypatch.setenv("PIP_INDEX_URL", INDEX)
    files, allow = dict([SAMPLES[name]]), ALLOW.replace("[", '["https://github.com/acme/", ')
    assert verdict(files, "", allow) == "(not-verified) package-not-found"
    for content, expected in (("other", " registry-mismatch"), ("a", "")):
        for project, stem in (("alpha", "alpha"), ("alpha-one", "alpha_one")):
            listed = [python_file(f"{stem}-1.0-py3-none-any.whl", content), python_file("Alpha.One-1.0.0.tar.gz", "b")]
            server.pages[f"{INDEX}/{project}/"] = {"files": listed}
        assert verdict(files, "", allow) == f"(not-verified){expected}"


def test_a_file_that_a_release_gained_later_has_its_own_date(server):
    server.pages[ALPHA] = {"files": [python_file(age=100), python_file("alpha-1.0.0-py3-none-win32.whl", "new", 1)]}
    assert verdict(python_files(), AGES) == ""
    assert verdict(python_files(content="new", tag="py3-none-win32"), AGES) == "version-too-new"
    assert verdict(python_files(tag="py2-none-any"), AGES) == "registry-mismatch"


def test_an_html_index_has_hashes_and_yanks_but_no_dates(server):
    link = f"../../f/alpha-1.0.0-py3-none-any.whl#sha256={digest('alpha')}"
    server.pages[ALPHA] = f'<html><body><a href="{link}" data-yanked="">alpha</a></body></html>'
    assert verdict(python_files(), 'min_age = "1d"') == "(age-unknown) (version-withdrawn)"
    assert verdict(python_files(content="other")) == "registry-mismatch"


@pytest.mark.parametrize(
    ("requirement", "expected"),
    [
        (PINNED, ""),
        (f"{PINNED.strip()} --hash=sha256:{digest('other')}\n", "registry-mismatch"),
        ("Alpha==1.0\n", ""),
        ("alpha>=0.5\n", ""),
        ("alpha==1.*\n", ""),
        ("alpha==1.1\n", "package-not-found"),
        ("alpha==1.0+made.up\n", "package-not-found"),
        ("made-up\n", "package-not-found"),
    ],
)
def test_requirements_with_and_without_pins(server, requirement, expected):
    server.pages[ALPHA] = {"files": [python_file(age=100)]}
    assert verdict({"requirements.txt": f"-i {INDEX}\n{requirement}"}, AGES) == expected


def test_an_extra_index_is_asked_before_the_public_one(home):
    files = {"requirements.txt": f"--extra-index-url {INDEX}\n{PINNED}"}
    assert registries_for(files) == [INDEX, f"{public('pypi')}/simple"]


def test_a_package_may_be_on_either_of_two_indexes_but_a_failure_of_the_first_ends_the_search(server):
    files = {"requirements.txt": f"--extra-index-url {INDEX}/own\n-i {INDEX}\n{PINNED}"}
    server.pages |= {f"{INDEX}/own/alpha/": status(401), ALPHA: {"files": [python_file()]}}
    assert (verdict(files).endswith("registry-unreachable"), ALPHA in server.urls) == (True, False)
    server.pages[f"{INDEX}/own/alpha/"] = {"files": [python_file("alpha-1.0.0.tar.gz", "other")]}
    assert "registry" not in verdict(files)


def test_a_package_that_may_be_in_a_local_folder_is_not_called_made_up(server):
    assert verdict({"requirements.txt": f"-i {INDEX}\n--find-links wheels\n{PINNED}"}) == "(not-verified)"


def test_a_local_version_is_found_in_any_spelling(server):
    server.pages[ALPHA] = {"files": [python_file("alpha-1.0+cpu.cxx11-py3-none-any.whl")]}
    assert verdict({"requirements.txt": f"-i {INDEX}\nalpha==1.0+CPU_cxx11\n"}) == ""


def test_a_hash_may_be_that_of_a_file_that_the_index_lists_without_one(server):
    server.pages[ALPHA] = {"files": [python_file(hashes={}), python_file("alpha-1.0.0.tar.gz", "source")]}
    assert verdict({"requirements.txt": f"-i {INDEX}\n{PINNED}"}) == "(not-verified)"


def test_a_compressed_wheel_is_dated_and_said_to_be_uncompared(server):
    server.pages[ALPHA] = {"files": [python_file(age=1)]}
    files = {"uv.lock": python_files(content="zstd")["uv.lock"].replace(".whl", ".whl.zst")}
    assert verdict(files, 'min_age = "3d"') == "(not-verified) version-too-new"


def test_an_entry_that_lists_no_files_has_its_versions_date(server):
    server.pages[ALPHA] = {"files": [python_file(age=1)]}
    files = {"uv.lock": python_files()["uv.lock"].partition("wheels")[0]}
    assert verdict(files, 'min_age = "3d"') == "version-too-new"


@pytest.mark.parametrize(
    ("page", "settings"),
    [(f"{INDEX}/wheels.html", ""), (f"{INDEX}/wheels/", f'[tool.uv]\nfind-links = ["{INDEX}/wheels/"]\n')],
)
def test_a_flat_index_is_read_from_its_one_page(server, page, settings):
    server.pages[page] = f'<a href="alpha-1.0.0-py3-none-any.whl#sha256={digest("alpha")}">alpha</a>'
    for name, expected in (("alpha", ""), ("made-up", "package-not-found")):
        lock = python_files(name)["uv.lock"].replace(INDEX, page).replace("made-up-1", "made_up-1")
        assert verdict({"uv.lock": lock, "pyproject.toml": settings}) == expected


def test_on_pytorchs_index_403_means_not_found(server, monkeypatch):
    monkeypatch.setattr(python, "_PYTORCH", f"{INDEX}/torch/")
    server.pages |= {f"{INDEX}/torch/alpha/": status(403), ALPHA: {"files": [python_file()]}}
    files = {"requirements.txt": f"--extra-index-url {INDEX}/torch\n-i {INDEX}\n{PINNED}"}
    assert "registry" not in verdict(files)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("index = 3", []),
        (f'extra-index-url = ["{INDEX}/own"]', [f"{INDEX}/own"]),
        (f'[[index]]\nurl = "{INDEX}/own"\nexplicit = true', []),
    ],
)
def test_the_extra_indexes_in_the_users_uv_settings(home, settings, expected):
    (home / ".config/uv").mkdir(parents=True)
    (home / ".config/uv/uv.toml").write_text(settings)
    assert registries_for({"requirements.txt": f"-i {INDEX}\n{PINNED}"}) == [INDEX, *expected]


@pytest.mark.parametrize(("word", "expected"), [("active", ""), ("archived", "(version-withdrawn)")])
@pytest.mark.parametrize("is_html", [False, True])
def test_a_projects_status_is_a_warning(server, word, expected, is_html):
    file = python_file()
    html = f'<meta name="pypi:project-status" content="{word}"><a href="{file["url"]}#sha256={digest("alpha")}">a</a>'
    server.pages[f"{INDEX}/alpha/"] = html if is_html else {"files": [file], "project-status": {"status": word}}
    assert verdict(python_files()) == expected


def test_a_file_that_is_asked_for_by_its_address_on_the_index_is_still_the_indexs(server):
    server.pages[f"{INDEX}/alpha/"] = {"files": [python_file(age=0)]}
    serve_osv(server, {"alpha": ["MAL-1"]})
    files = {"requirements.txt": f"-i {INDEX}\nalpha @ {INDEX}/{python_file()['url']}#sha256={digest('alpha')}\n"}
    assert verdict(files, f'{MALWARE}\nmin_age = "1d"') == "package-malicious version-too-new"
