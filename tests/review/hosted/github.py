"""A loopback server that answers as GitHub's REST API describes: pull requests, their reviews, and issue events."""

import json
import re
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "a-job-token"
REPOSITORY = "corp/shop"


class GitHub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pulls, self.reviews, self.events = {}, {}, {}
        self.requests = []
        """The path and the `Authorization` header of each."""
        self.scripted = {}
        """By a pattern for the path, the statuses and headers to answer with first."""
        self.links_to = self.url
        self._clock = 1_700_000_000
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def _stamp(self):
        self._clock += 1
        return self._clock, datetime.fromtimestamp(self._clock, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def open(self, number, head, target="main"):
        self.pulls[number] = {"id": 900 + number, "number": number, "state": "open", "merged": False}
        self.pulls[number] |= {"base": {"ref": target}, "head": {"sha": head}}

    def review(self, login, state="APPROVED", number=1, **fields):
        review_id, time = self._stamp()
        review = {"id": review_id, "user": {"login": login}, "body": "", "state": state, "submitted_at": time}
        review |= {"commit_id": self.pulls[number]["head"]["sha"]} | fields
        if state == "PENDING":
            del review["submitted_at"]
        self.reviews.setdefault(number, []).append(review)
        return review

    def retarget(self, number, target):
        event_id, time = self._stamp()
        self.pulls[number]["base"]["ref"] = target
        self.events.setdefault(number, []).append({"id": event_id, "event": "base_ref_changed", "created_at": time})

    def answer(self, address, authorization):
        self.requests.append((address, authorization))
        for pattern, replies in self.scripted.items():
            if replies and re.search(pattern, address):
                return *replies.pop(0), {"message": "scripted"}
        if authorization != f"Bearer {TOKEN}":
            return 401, {}, {"message": "Bad credentials"}
        parts = urlsplit(address)
        match re.sub(f"^/(repos/{REPOSITORY}|repositories/7)/", "", parts.path).split("/"):
            case ["pulls", number] if int(number) in self.pulls:
                return 200, {}, self.pulls[int(number)]
            case ["pulls"]:
                items = [pull for pull in self.pulls.values() if pull["state"] == "open"]
            case ["pulls", number, "reviews"]:
                items = self.reviews.get(int(number), [])
            case ["issues", number, "events"]:
                items = self.events.get(int(number), [])
            case _:
                return 404, {}, {"message": "Not Found"}
        query = {name: int(value) for name, [value] in parse_qs(parts.query).items()}
        size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
        link = self.links_to + parts.path.replace(f"repos/{REPOSITORY}", "repositories/7") + f"?per_page={size}&page="
        links = {"prev": page - 1, "next": page + 1 if page * size < len(items) else 0, "first": int(page > 1)}
        header = ", ".join(f'<{link}{to}>; rel="{name}"' for name, to in links.items() if to)
        return 200, {"Link": header} if header else {}, items[(page - 1) * size : page * size]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, document = self.server.answer(self.path, self.headers["Authorization"])
        body = json.dumps(document).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
