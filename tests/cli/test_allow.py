import tomli

from tests.setup.support import run_together


def test_commands_that_edit_the_policy_at_the_same_time_lose_no_edit(repo):
    repo.write({"forge-hooks.toml": "# A long policy is slow to edit.\n" * 1000})
    urls = [f"https://registry-{number}.example/" for number in range(4)]
    assert run_together(repo, *(["allow", url] for url in urls)) == [0] * len(urls)
    assert sorted(tomli.loads(repo.read("forge-hooks.toml"))["lockfiles"]["allow"]) == urls
    assert repo.git("status", "--porcelain") == "?? forge-hooks.toml"
