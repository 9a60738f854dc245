import random
import unicodedata

import pytest

from forge_hooks.util.globs import GlobLists, Globs


@pytest.mark.parametrize(
    ("patterns", "inside", "outside"),
    [
        ("*.md", "a.md .md", "docs/a.md a.mdx"),
        ("docs/*", "docs/a", "docs docs/a/b"),
        ("a?c", "abc aéc", "a/c ac"),
        ("docs/**", "docs/a docs/a/b", "docs docsx/a"),
        ("**/.env*", ".env a/b/.env.local", "a.env a/x.env .env/a"),
        ("a/**/b", "a/b a/x/y/b", "a/xb ab"),
        ("a**/b", "a/b ax/y/b", "ab"),
        ("**.js", "a.js a/b.js", "a.jsx"),
        ("docs", "docs docs/a/b", "docs2 a/docs"),
        ("docs/", "docs/a/b", "docs"),
        ("packages/*/", "packages/a/b/c", "packages/a"),
        ("**/build/", "build/a x/build/a/b", "build xbuild/a"),
        ("{src,*.md}", "src/a a.md", "a.md/b"),
        ("a.{js,{ts,tsx}}", "a.js a.ts a.tsx", "a.jsts"),
        ("{**/a,b}", "a x/a b", "xa"),
        ("{{name}}/x{", "{{name}}/x{", "name/x"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
        (".\\docs\\*.md /src", "docs/a.md src/a", "x/docs/a.md"),
        (".", "a a/b", ""),
        ("docs !docs/private docs/private/ok", "docs/a docs/private/ok", "docs/private/a"),
        ("!a", "", "a b"),
        ("README.md", "README.md", "readme.md"),
    ],
)
def test_matching(patterns, inside, outside):
    globs = Globs(patterns.split())
    assert [path for path in f"{inside} {outside}".split() if globs.matches(path)] == inside.split()


@pytest.mark.parametrize("pattern_form", ["NFC", "NFD"])
@pytest.mark.parametrize("path_form", ["NFC", "NFD"])
def test_unicode_forms_and_case(pattern_form, path_form):
    pattern = unicodedata.normalize(pattern_form, "café/?")
    assert Globs([pattern]).matches(unicodedata.normalize(path_form, "café/é"))
    assert Globs([pattern], ignore_case=True).matches(unicodedata.normalize(path_form, "CAFÉ/É"))


def test_patterns_that_would_never_finish_by_backtracking_or_expansion():
    assert not Globs(["*a" * 200 + "b", "**/" * 200 + "b"]).matches("a" * 4000)
    assert Globs(["{a,b}" * 200]).matches("ab" * 100)
    assert Globs(["{x," * 3000 + "a" + "}" * 3000]).matches("a")


@pytest.mark.parametrize(
    ("patterns", "restricted", "free"),
    [
        ("secrets/", "secrets secrets/a", "a/secrets secrets2"),
        ("secrets/** keys/*", "secrets keys", "other"),
        ("**/secrets/", "secrets a/b/secrets", "a a/b"),
        ("config/prod/*.pem", "config config/prod", "config/dev"),
        ("{a,b}/keys/", "a b b/keys", "c"),
        ("**/.env **/*.pem packages/*/.npmrc", ".env packages", "vendor/lib packages/lib"),
        ("secrets/ !secrets/README.md", "secrets", "secrets/README.md"),
        ("vendor/*.so !vendor", "", "vendor"),
    ],
)
def test_a_link_is_restricted_like_the_folder_that_it_replaces(patterns, restricted, free):
    globs = Globs(patterns.split())
    assert [
        path for path in f"{restricted} {free}".split() if globs.restricts(path, is_link=True)
    ] == restricted.split()


def test_a_plain_file_is_not_restricted_like_a_folder():
    assert not Globs(["secrets/"]).restricts("secrets")


def test_a_link_is_not_permitted_where_it_could_supply_excluded_files():
    globs = Globs(["docs/**", "!docs/legal/"])
    assert globs.permits("docs/legal") and globs.permits("docs/latest", is_link=True)
    assert not globs.permits("docs/legal", is_link=True) and not globs.permits("docs", is_link=True)


def test_a_loosening_pattern_for_a_file_does_not_cover_a_folder_of_that_name():
    is_file_name = {"NEWS", "docs/Plan.md", ".env.example", "api/NEWS"}.__contains__
    allowed = Globs(["{NEWS,src}", "docs/plan.md", "api", "api/NEWS"], ignore_case=True)
    paths = ["NEWS", "NEWS/a.py", "src/a.py", "docs/Plan.md/a.py", "api/NEWS/a.py"]
    assert [path for path in paths if allowed.permits(path, is_file_name=is_file_name)] == [
        "NEWS",
        "src/a.py",
        "api/NEWS/a.py",
    ]
    forbidden = Globs(["**/.env*", "!.env.example", "NEWS"])
    paths = [".env.example", ".env.example/.env", "NEWS/a.py"]
    assert [path for path in paths if forbidden.restricts(path, is_file_name=is_file_name)] == paths[1:]


@pytest.mark.parametrize("count", [5, 400])
def test_many_lists_agree_with_each_list_alone(count):
    rng = random.Random(count)

    def text(parts):
        return "".join(rng.choices(parts, k=rng.randint(1, 5)))

    pieces = ["a", "B", "cd", "\u00c9", "e\u0301", "/", "/", "*", "**", "**/", "?", "{a,cd/}", "{", "!", "./"]
    lists = [tuple(text(pieces) for _ in range(rng.randint(0, 3))) for _ in range(count)]
    together, alone = GlobLists(lists), [Globs(each, ignore_case=True) for each in lists]
    for _ in range(200):
        path, is_link = (
            "/".join(text(["A", "b", "cd", "\u00e9"])[:3] for _ in range(rng.randint(1, 3))),
            rng.random() < 0.2,
        )
        expected = [index for index, globs in enumerate(alone) if globs.restricts(path, is_link=is_link)]
        assert together.restricting(path, is_link=is_link) == expected


@pytest.mark.parametrize("ignore_case", [False, True])
def test_a_folder_matches_as_each_of_its_paths_does(ignore_case):
    rng = random.Random(1)
    pieces = ["a", "B", "cd", "\u00c9", "e\u0301", "/", "*", "**", "**/", "?", "{a,cd/}", "{", ",", "}", "!", "./", "."]
    matched = 0
    for _ in range(1000):
        patterns = ["".join(rng.choices(pieces, k=rng.randint(0, 5))) for _ in range(rng.randint(1, 2))]
        globs, folder = Globs(patterns, ignore_case=ignore_case), rng.choice(["", "a/", "cd/B/"])
        paths = [folder + "".join(rng.choices(["a", "B", "b", "cd", "\u00e9", "."], k=2)) for _ in range(2)]
        assert globs.matching(paths) == list(filter(globs.matches, paths)), patterns
        matched += bool(globs.matching(paths))
    assert matched > 50
