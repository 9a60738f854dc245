"""Git's own HTTP backend, behind the `server` fixture's proxy."""

import gzip
import os
import subprocess

from tests.support import Repo

HOST = "https://git.example"


class Upstream:
    """A repository whose `main` has the commits `old` and `new` below its tip, and a fork's commit as `forked`."""

    def __init__(self, server, folder, url=f"{HOST}/acme/tool"):
        self.repo, self.url, self.sent = Repo.create(folder), url, []
        self.repo.git("config", "uploadpack.allowFilter", "true")
        self.old, self.new, self.tip = (self._commit(name) for name in ("old", "new", "tip"))
        self.forked = self.commit_on("refs/pull/1/head")
        for page in ("info/refs?service=git-upload-pack", "git-upload-pack"):
            server.pages[f"{url}/{page}"] = self._serve

    def commit_on(self, ref):
        """A commit that only this ref leads to."""
        commit = self._git("commit-tree", "-p", "HEAD", "-m", ref, "HEAD^{tree}")
        self._git("update-ref", ref, commit)
        return commit

    def _commit(self, name):
        self.repo.commit({"action.yml": name})
        return self._git("rev-parse", "HEAD")

    def _git(self, *arguments):
        return subprocess.check_output(["git", *arguments], cwd=self.repo.path, text=True).strip()

    def _serve(self, handler):
        is_listing = handler.command == "GET"
        variables = {
            "GIT_PROJECT_ROOT": str(self.repo.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": "/.git/info/refs" if is_listing else "/.git/git-upload-pack",
            "QUERY_STRING": "service=git-upload-pack" * is_listing,
            "REQUEST_METHOD": handler.command,
            "CONTENT_TYPE": handler.headers.get("Content-Type", ""),
            "GIT_PROTOCOL": handler.headers.get("Git-Protocol", ""),
        }
        body = gzip.decompress(handler.body) if handler.headers.get("Content-Encoding") else handler.body
        reply = subprocess.check_output(["git", "http-backend"], input=body, env=os.environ | variables)
        self.sent.append(reply.partition(b"\r\n\r\n")[2])
        kind = "advertisement" if is_listing else "result"
        handler.reply(self.sent[-1], Content_Type=f"application/x-git-upload-pack-{kind}")


def send_git_through(server, monkeypatch):
    for name, value in (
        ("https_proxy", server.url),
        ("GIT_SSL_CAINFO", str(server.authority.file)),
        ("GIT_ALLOW_PROTOCOL", "file:https"),
    ):
        monkeypatch.setenv(name, value)


def workflow(url, commit, name="ci"):
    return {f".gitea/workflows/{name}.yml": f"jobs:\n  a:\n    steps:\n      - uses: {url}@{commit} # v1.0.0\n"}
