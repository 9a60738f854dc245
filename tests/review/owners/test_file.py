"""Who owns a path, by each host's documented rules."""

import pytest

from forge_hooks.review.owners import expressions
from forge_hooks.review.owners.file import CodeOwners
from forge_hooks.review.owners.syntax import Host

GITHUB, GITLAB, GITEA = (f".{host.lower()}/CODEOWNERS" for host in Host)


def owners(location, text, path):
    file = CodeOwners(location, text)
    assert file.problems == []
    return [" ".join(entry.owners) for entry in file.entries_for(path)]


@pytest.mark.parametrize(
    ("location", "pattern", "owned", "not_owned"),
    [
        (GITHUB, "*", ["a", ".a", "a/b"], []),
        (GITHUB, "*.js", ["a.js", "a/.js", "a.js/b"], ["a.JS", "a.json"]),
        (GITHUB, "/*", ["a"], ["a/b"]),
        (GITHUB, "docs", ["docs", "docs/a/b", "a/docs/b"], ["docs2", "Docs/a"]),
        (GITHUB, "docs/", ["docs/a", "a/docs/b/c"], ["docs"]),
        (GITHUB, "docs/*", ["docs/a"], ["docs/a/b", "a/docs/b"]),
        (GITHUB, "docs/**", ["docs/a", "docs/a/b"], ["docs"]),
        (GITHUB, "docs/api", ["docs/api", "docs/api/a"], ["a/docs/api"]),
        (GITHUB, "**/logs", ["logs/a", "a/b/logs/c"], ["logs2/a"]),
        (GITHUB, "a/**/**/b?", ["a/b1", "a/x/y/b2/c"], ["a/b", "a/xb1"]),
        (GITHUB, r"my\ docs/\[id\]/\*", ["my docs/[id]/*"], ["my docs/i/*", "my docs/[id]/a"]),
        (GITHUB, r"\[*\].ts", ["[id].ts"], ["i.ts"]),
        (GITHUB, "c#/caf\u00e9", ["c#/cafe\u0301"], ["c"]),
        (GITLAB, "docs/api.md", ["docs/api.md", "a/docs/api.md"], ["api.md"]),
        (GITLAB, "/docs", ["docs"], ["docs/a"]),
        (GITLAB, "docs/", ["docs/.a", "a/docs/b/c"], ["docs"]),
        (GITLAB, "/docs/**", ["docs/a"], ["docs/a/b"]),
        (GITLAB, "/docs/**/*.md", ["docs/a.md", "docs/a/b.md"], ["a/docs/b.md"]),
        (GITLAB, "/", ["a", "a/b"], []),
        (GITLAB, "*.[ch]", ["a.c", "a/b.h"], ["a.o"]),
        (GITLAB, "v[^0-4]", ["v5"], ["v4"]),
        (GITLAB, r"\#notes\ 1", ["#notes 1"], ["notes 1"]),
        (GITEA, r".*\\.go", ["a.go", "a/b.go"], ["a.gox", "ago"]),
        (GITEA, "/docs/.*", ["docs/a/b"], ["a/docs/b"]),
        (GITEA, "!docs/.*", ["a"], ["docs/a"]),
        (GITEA, r"docs?/v\\d", ["doc/v1", "docs/v2"], ["docs/vd"]),
        (GITEA, "(?i)(?!vendor/).*readme", ["README"], ["vendor/README"]),
        (GITEA, "docs/*.md", ["docs/a.md", "docs/a/b.md"], ["a.md", "docs/a.txt"]),
        (GITEA, "*.{js,t[!x]}", ["a.js", "a/b.ts"], ["a.tx", "ajs"]),
        (GITEA, "**/api/v?", ["api/v1", "a/api/v2"], ["xapi/v1"]),
        (GITEA, "docs/*.*", ["docs/a.md", "docs/Makefile"], ["a.md"]),
        (GITEA, "[0-9]{4}/[a-f]{40}/x{8}", [f"2020/{'a' * 40}/{'x' * 8}"], ["2020/a/x"]),
        (GITEA, r"(a|b)\ \#", ["b #"], ["c #"]),
    ],
)
def test_the_paths_of_a_pattern(location, pattern, owned, not_owned):
    assert [path for path in owned + not_owned if owners(location, f"{pattern} @a", path)] == owned


def test_on_github_the_last_line_wins_even_with_no_owners():
    text = "* @all\n/apps/ @a b@corp.example # and @c\n/apps/free\n*.md @docs"
    by_path = [owners(GITHUB, text, path) for path in ("x", "apps/x", "apps/free/x", "apps/free/x.md")]
    assert by_path == [["@all"], ["@a b@corp.example"], [], ["@docs"]]


def test_on_github_brackets_match_themselves():
    file = CodeOwners(GITHUB, "/app/[id]/ @a")
    assert file.entries_for("app/[id]/page.tsx") and not file.entries_for("app/i/page.tsx")


def test_on_gitlab_each_required_section_has_its_own_owners():
    text = """* @all
        !*.lock
        [Docs][2] @writers
        *.md
        !/drafts/
        /drafts/a.md @never
        ^[Hints] @helpers
        *
        ^[DOCS]
        /api/ @api # or @@maintainers
    """
    by_path = [owners(GITLAB, text, path) for path in ("a.lock", "a.md", "drafts/a.md", "api/a.md")]
    assert by_path == [[], ["@all", "@writers"], ["@all"], ["@all", "@api @@maintainers"]]
    assert [entry.approvals for entry in CodeOwners(GITLAB, text).entries_for("a.md")] == [1, 2]


def test_in_gitea_every_matching_line_adds_its_owners():
    assert owners(GITEA, ".* @all # comment\nsrc/.* org/team\ndocs/.* @docs", "src/a") == ["@all @org/team"]


def test_in_gitea_a_section_gives_its_lines_their_owners():
    text = "[Docs] @writers ## review-request=false\ndocs/*\ndocs/api/.* @api\n[Code]\nsrc/.* @dev"
    by_path = [owners(GITEA, text, path) for path in ("docs/a", "docs/api/a", "src/a")]
    assert by_path == [["@writers"], ["@writers @api"], ["@dev"]]


@pytest.mark.parametrize(
    ("text", "hosts"),
    [
        ("* @a\n.* @b", "GitHub"),
        ("/.* @a\nREADME.* @b", "GitHub"),
        ("* @a # or ask @@maintainers", "GitHub"),
        ("* @a\n[Docs]\n*.md @b", "GitLab"),
        ("* @a\n!*.lock", "GitLab GitHub"),
        ("src/.* @a\nREADME.md @b", "Gitea GitHub"),
        ("!.*\\\\.md @a", "Gitea GitHub"),
        ("*.md @a\n/src/.* @b", "GitHub Gitea"),
    ],
)
def test_at_the_root_the_content_says_which_hosts_are_possible(text, hosts):
    assert CodeOwners("CODEOWNERS", text).hosts == hosts.split()


@pytest.mark.parametrize("stray", ["!src/pay/a.py", "/x @@developer", "[Notes]", "a/.* @x\nb/.* @x\nc/.* @x"])
def test_no_guess_at_the_host_takes_an_owner_away(stray):
    entries = CodeOwners("CODEOWNERS", f"* @all\n/src/pay @ana\n{stray}").entries_for("src/pay/a.py")
    assert ("@ana",) in [entry.owners for entry in entries]


def test_a_file_with_sections_at_the_root_keeps_gitlabs_meaning():
    text = "[Code]\n* @all\napp/models/ @m\n!*.lock\n^[Hints]\n* @helpers"
    assert [owners("CODEOWNERS", text, path) for path in ("ee/app/models/a", "a.lock")] == [["@m"], []]


@pytest.mark.parametrize(
    ("location", "text", "expected"),
    [
        (GITHUB, "* @all\n/deploy/ @a", ["@all", "@a"]),
        (GITHUB, "/deploy/live/ @a\ndeploy/*.yml @b\n*.md @never\n/other/ @never", ["@a", "@b"]),
        (GITHUB, "/deploy/live/ @never\n/deploy/ @a", ["@a"]),
        (GITLAB, "[One]\ndeploy/ @a\n^[Two]\n/deploy/x @never", ["@a"]),
        (GITEA, "deploy/.* @a", ["@a"]),
        (GITEA, "(ops|deploy)/live/.*yml @a\ndeploy/*.sh @b\n.*md @never\nother/.* @never", ["@a", "@b"]),
    ],
)
def test_a_link_needs_the_owners_of_what_it_can_put_below_it(location, text, expected):
    entries = CodeOwners(location, text).entries_for("deploy", is_link=True)
    assert [" ".join(entry.owners) for entry in entries] == expected


@pytest.mark.parametrize(
    ("location", "line", "words"),
    [
        (GITHUB, "[Section] @a", "only GitLab"),
        (GITHUB, "!a @a", "no `!`"),
        (GITHUB, "*.[ch] @a", "ranges"),
        (GITHUB, r"\#a @a", "leading `#`"),
        (GITHUB, r".*\.go @a", "regular expressions"),
        (GITHUB, "*.{js,ts} @a", "braces"),
        (GITHUB, "./src/ @a", "`./`"),
        (GITHUB, r"src\app @a", "backslash"),
        (GITHUB, '"my docs/" @a', "quotes"),
        (GITHUB, "my docs/ @a", "the owner `docs/`"),
        (GITHUB, "caf\ufffd @a", "UTF-8"),
        (GITLAB, "[Docs", "heading"),
        (GITLAB, "[Docs][two]", "not a number"),
        (GITEA, "src/ @a", "matches no file"),
        (GITEA, "(a @a", "not a regular expression"),
        (GITEA, "a{99999999} @a", "too large"),
        (GITEA, "a", "needs an owner"),
    ],
)
def test_unsupported_syntax_is_named_by_its_line_and_the_other_lines_apply(location, line, words):
    file = CodeOwners(location, f"# owners\r\n\r\n{line}\r\nREADME @docs\r\n")
    [problem] = file.problems
    assert problem.line == 3 and words in problem.text
    assert [entry.owners for entry in file.entries_for("README")] == [("@docs",)]


def test_an_expression_that_does_not_finish_covers_the_path(monkeypatch):
    monkeypatch.setattr(expressions, "_SECONDS_FOR_ONE_MATCH", 0.01)
    file = CodeOwners(GITEA, "(a|aa)+ @a")
    assert file.entries_for("a" * 200 + "b") and "too long" in file.problems[0].text
