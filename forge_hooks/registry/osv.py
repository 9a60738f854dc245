"""Asks OSV which package versions have malware records."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from forge_hooks.registry import cache
from forge_hooks.registry.model import NoAnswerError
from forge_hooks.registry.user_settings import items, table

if TYPE_CHECKING:
    from forge_hooks.registry.client import Client, Reply

PUBLIC_API = "https://api.osv.dev"

_BATCH_SIZE = 1000
_MAX_PAGES = 50
_SILENCE_SECONDS = 45
_TOO_SLOW = "OSV did not answer in time"
_MIXED_DATABASES = ("GHSA-", "RUSTSEC-")
"""Their ids do not tell malware from a vulnerability, as `MAL-` does."""


class Query(NamedTuple):
    ecosystem: str
    name: str
    version: str


Records = list[str] | NoAnswerError
"""The ids of a version's malware records."""


def malware_records(
    api: str, queries: Sequence[Query], make_client: Callable[[], "Client"], give_up_at: float | None
) -> dict[Query, Records]:
    keys = {query: ("malware", api, *query) for query in queries}
    cached = cache.load(keys.values())
    answers: dict[Query, Records] = {
        query: [str(record) for record in entry.value]
        for query, key in keys.items()
        if (entry := cached.get(key)) and entry.is_fresh and isinstance(entry.value, list)
    }
    if missing := [query for query in keys if query not in answers]:
        from forge_hooks.registry.parallel import run_all

        batches = [missing[start : start + _BATCH_SIZE] for start in range(0, len(missing), _BATCH_SIZE)]
        try:
            client = make_client()
        except NoAnswerError as error:
            return answers | dict.fromkeys(missing, error)
        ask = partial(_ask, client, f"{api.rstrip('/')}/v1/querybatch")
        advisories: dict[Query, Records] = {}
        for batch, result in zip(
            batches, run_all([partial(ask, batch) for batch in batches], 4, give_up_at), strict=True
        ):
            advisories |= result or dict.fromkeys(batch, NoAnswerError(_TOO_SLOW))
        answers |= _only_malware(client, f"{api.rstrip('/')}/v1/vulns/", advisories, give_up_at)
        cache.store({keys[query]: answers[query] for query in missing if isinstance(answers[query], list)})
    return answers


def _only_malware(
    client: "Client", url: str, advisories: dict[Query, Records], give_up_at: float | None
) -> dict[Query, Records]:
    """Advisories are read, each once, only for a version that has no `MAL-` record."""
    from forge_hooks.registry.parallel import MAX_THREADS, run_all

    listed = {query: ids for query, ids in advisories.items() if isinstance(ids, list)}
    certain = {query: [one for one in ids if one.startswith("MAL-")] for query, ids in listed.items()}
    unclear = {
        query: [one for one in ids if one.startswith(_MIXED_DATABASES)]
        for query, ids in listed.items()
        if not certain[query]
    }
    to_read = list({one for ids in unclear.values() for one in ids})
    results = run_all([partial(_read_advisory, client, url, one) for one in to_read], MAX_THREADS, give_up_at)
    too_slow = NoAnswerError(_TOO_SLOW)
    is_malware = {one: too_slow if result is None else result for one, result in zip(to_read, results, strict=True)}
    records = advisories | certain
    for query, ids in unclear.items():
        failure = next((error for one in ids if isinstance(error := is_malware[one], NoAnswerError)), None)
        records[query] = [one for one in ids if is_malware[one] is True] or failure or []
    return records


def _read_advisory(client: "Client", url: str, advisory_id: str) -> bool | NoAnswerError:
    try:
        return bool(client.get(url + quote(advisory_id, safe=""), _is_about_malware))
    except NoAnswerError as error:
        return error


def _is_about_malware(reply: "Reply") -> bool:
    """GitHub marks it with CWE-506, "embedded malicious code", and RustSec with a category."""
    advisory = json.loads(reply.body)
    of_packages = (table(affected, "database_specific") for affected in items(advisory, "affected"))
    is_in_category = any("malicious" in items(fields, "categories") for fields in of_packages)
    return is_in_category or "CWE-506" in items(table(advisory, "database_specific"), "cwe_ids")


def _ask(client: "Client", url: str, batch: list[Query]) -> dict[Query, Records]:
    try:
        return dict(_all_pages(client, url, batch))
    except NoAnswerError as error:
        if error.status != 400 or len(batch) == 1:
            return dict.fromkeys(batch, error)
    # One bad query fails the whole batch, so halve it until that query is alone.
    middle = len(batch) // 2
    return _ask(client, url, batch[:middle]) | _ask(client, url, batch[middle:])


def _all_pages(client: "Client", url: str, batch: list[Query]) -> dict[Query, list[str]]:
    records: dict[Query, list[str]] = {query: [] for query in batch}
    page_tokens = dict.fromkeys(batch, "")
    for _ in range(_MAX_PAGES):
        document = {"queries": [_as_json(query, token) for query, token in page_tokens.items()]}
        results = client.post_json(url, document, partial(_parse, len(page_tokens)), _SILENCE_SECONDS)
        if results is None:
            raise NoAnswerError("there is no OSV API at its address", "correct `osv` under [lockfiles.verify]")
        unfinished = {}
        for query, (ids, token) in zip(page_tokens, results, strict=True):
            records[query] += ids
            if token:
                unfinished[query] = token
        if not (page_tokens := unfinished):
            return records
    raise NoAnswerError(f"OSV's answer has more than {_MAX_PAGES} pages")


def _as_json(query: Query, page_token: str) -> dict[str, Any]:
    document = {"package": {"ecosystem": query.ecosystem, "name": query.name}, "version": query.version}
    return document | {"page_token": page_token} if page_token else document


def _parse(expected: int, reply: "Reply") -> list[tuple[list[str], str]]:
    """Each result's record ids and next page token. Both keys are left out where they are empty."""
    results = json.loads(reply.body)["results"]
    if len(results) != expected:
        raise ValueError("the results do not match the queries")
    return [
        ([str(record["id"]) for record in result.get("vulns") or ()], str(result.get("next_page_token") or ""))
        for result in results
    ]
