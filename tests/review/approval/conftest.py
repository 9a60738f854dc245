from functools import cache

import pytest

from forge_hooks.git.merge import merge_text


@pytest.fixture
def each_merge_once(monkeypatch):
    """For random histories, where hundreds of checks repeat the same merges, and many of those start git."""
    monkeypatch.setattr("forge_hooks.review.approval.contents.merge_text", cache(merge_text))
