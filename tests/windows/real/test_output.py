import subprocess

from forge_hooks.util.terminal import is_terminal
from tests.support import PROGRAM

FORBIDDEN = "src/日本 é/.env"


def test_a_pipe_gets_utf8_and_plain_line_ends(project):
    project.stage({FORBIDDEN: "A=1"})
    result = project.forge("check")
    assert FORBIDDEN in result.out and "\r" not in result.out


def test_a_code_page_that_lacks_a_character_gets_an_escape(project):
    project.stage({FORBIDDEN: "A=1"})
    result = project.forge("check", env={"PYTHONIOENCODING": "cp437"})
    assert result.code == 1 and b"src/\\u65e5\\u672c \x82/.env" in result.out.encode("utf-8", "surrogateescape")


def test_a_closed_pipe_is_no_error():
    with subprocess.Popen([PROGRAM, "explain"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_the_null_device_is_no_terminal():
    with open("NUL") as null:
        assert not is_terminal(null)
