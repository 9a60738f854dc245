"""Prints reports in the chosen format, and plain messages."""

import argparse
import errno
import os
import re
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import TextIO

from forge_hooks.cli.program import runnable, with_runnable_fixes
from forge_hooks.errors import ForgeError
from forge_hooks.findings import Finding, Report
from forge_hooks.output import FORMATS, text
from forge_hooks.util.text import LOG_COMMAND, printable


def add_format_option(parser: argparse.ArgumentParser, formats: Sequence[str] = FORMATS) -> None:
    parser.add_argument("--format", choices=formats, default="text", help="how to report (default: text)")


def format_named_in(words: Sequence[str]) -> str:
    """The `--format` of a command line that argparse refused, so that the error is printed in that format."""
    words = words[: words.index("--")] if "--" in words else words
    line = f" {' '.join(words)} ".replace(" --format=", " --format ")
    return next((name for name in FORMATS if f" --format {name} " in line), "text")


def print_report(report: Report, format_name: str, text_stream: TextIO | None = None) -> int:
    """Print the report, and return its exit code."""
    report = report._replace(findings=with_runnable_fixes(report.findings))
    if format_name == "text":
        stream = text_stream or sys.stdout
        write(text.render(report, text.wants_colour(stream)), stream)
    else:
        # GitHub's annotations are the only workflow commands that are meant.
        send = _write_unescaped if format_name == "github" else write
        send(import_module(f"forge_hooks.output.{format_name}").render(report), sys.stdout)
    return report.exit_code


def print_findings(findings: Iterable[Finding], stream: TextIO) -> None:
    """Print findings as text, without a report's closing status line."""
    write(text.paragraphs(with_runnable_fixes(findings), text.wants_colour(stream)), stream)


def report_error(error: ForgeError, mode: str, format_name: str) -> int:
    report = Report.of_error(mode, error)
    if format_name == "text" or format_name not in FORMATS:
        findings = with_runnable_fixes(report.findings)
        write(text.paragraphs(findings, text.wants_colour(sys.stderr)).removesuffix("\n"), sys.stderr)
        return report.exit_code
    return print_report(report, format_name)


def say(*lines: str, stream: TextIO | None = None) -> None:
    """Print lines, escaping control characters, since they may contain text from the repository."""
    write("".join(f"{printable(runnable(line))}\n" for line in lines), stream or sys.stdout)


def write(output: str, stream: TextIO) -> None:
    """Write text, escaping whatever a CI runner would execute as a workflow command. All output goes through here."""
    if "::" in output:
        output = re.sub(r"(?<![^\r\n])([^\S\r\n]*)::", r"\1\\x3a:", output)
    _write_unescaped(LOG_COMMAND.sub(r"\1\\x5b", output), stream)


def _write_unescaped(output: str, stream: TextIO) -> None:
    """Write and flush. A closed pipe, as with `| head`, is ignored; any other failure to write is exit code 3."""
    try:
        stream.write(output)
        stream.flush()
    except OSError as error:
        # Python would try the buffered text again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        is_closed_pipe = isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)
        if output and stream is not sys.stderr and not is_closed_pipe:
            write(f"forge-hooks: cannot write the output: {error.strerror}\n", sys.stderr)
            raise SystemExit(3) from error
