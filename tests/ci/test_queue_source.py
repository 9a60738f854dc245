"""A merge queue names no source branch, so the role hangs on what the remote says of the request."""

import shutil


def test_the_lock_of_a_cancelled_job_does_not_shed_the_role(hosting):
    hosting.push("agent/docs/a", {"src/new.py": "x"})
    job = hosting.merge_group("agent/docs/a")
    job.checkout.write({".git/refs/forge-hooks/ci-source.lock": ""})
    assert job.check().codes() == {"path-out-of-scope"}


def test_a_remote_that_fails_when_asked_for_the_request_is_exit_3(hosting, tmp_path, monkeypatch):
    hosting.push("agent/docs/a", {"src/new.py": "x"})
    job = hosting.merge_group("agent/docs/a")
    git = tmp_path / "bin" / "git"
    git.parent.mkdir()
    git.write_text(f'#!/bin/sh\ncase "$*" in *refs/pull/7/head*) exit 128;; esac\nexec "{shutil.which("git")}" "$@"\n')
    git.chmod(0o755)
    monkeypatch.setenv("PATH", str(git.parent), prepend=":")
    assert job.check().code == 3
