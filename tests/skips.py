"""`--fail-on-skip`, for CI: a test that lacks a program must not pass unseen."""

import pytest

# CI cannot install its way out of these.
_EXPECTED = ("only root can",)


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="fail a test that would be skipped")


def _fail_if_skipped(report, config):
    if report.skipped and not hasattr(report, "wasxfail") and config.getoption("--fail-on-skip"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if not reason.startswith(_EXPECTED):
            report.outcome, report.longrepr = "failed", f"unexpected skip: {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _fail_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return _fail_if_skipped((yield), collector.config)
