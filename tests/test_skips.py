import sys

import pytest

from tests.support import PROJECT, Repo


@pytest.mark.parametrize(
    ("source", "fails"),
    [
        ("def test(): pytest.skip('needs jq')", True),
        ("@pytest.mark.skipif(True, reason='needs jq')\ndef test(): pass", True),
        ("pytest.importorskip('no_such_module')", True),
        ("def test(): pytest.skip('only root can do that')", False),
    ],
)
def test_only_an_expected_skip_passes_in_ci(tmp_path, source, fails):
    folder = Repo(tmp_path)
    folder.write({"test_sample.py": f"import pytest\n{source}\n"})
    variables = {"PYTHONPATH": str(PROJECT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = folder.run(sys.executable, "-m", "pytest", "-p", "tests.skips", "--fail-on-skip", env=variables)
    assert (result.code != 0, "unexpected skip" in result.out) == (fails, fails), result
