"""`forge-hooks reviewer`."""

import re
import subprocess

import pytest

from forge_hooks.policy.load import load_policy
from forge_hooks.policy.model import Rule
from tests.review.team import forge, policy_text
from tests.support import PROGRAM


def policy_of(repo):
    return load_policy((repo.path / "forge-hooks.toml").read_bytes())


def add(repo, keys, name, *flags, key=None):
    return forge(repo, "reviewer", "add", name, keys / f"{key or name}.pub", *flags)


@pytest.mark.parametrize(
    "start",
    [
        None,
        b"",
        b"# Ours\n[scope]\nforbidden = ['.env'] # secrets",
        b"\xef\xbb\xbf# Ours, caf\xc3\xa9\r\n[review]\r\nexempt = ['NEWS']\r\n[scope]\r\n",
        b"review = { max_rounds = 2 }\nreviewers = {}\n",
        b"review.max_rounds = 2\n",
    ],
)
def test_first_reviewer_turns_review_on_and_later_ones_join(repo, keys, start):
    if start is not None:
        repo.write({"forge-hooks.toml": start})
    results = [
        add(repo, keys, "lead"),
        add(repo, keys, "bot", "--agent"),
        add(repo, keys, "second", "--maintainer"),
        add(repo, keys, "bot", key="spare"),
    ]
    assert [result.code for result in results] == [0] * 4, results
    policy = policy_of(repo)
    assert [(r.name, r.kind, len(r.keys)) for r in policy.reviewers] == [
        ("lead", "human", 1),
        ("bot", "agent", 2),
        ("second", "human", 1),
    ]
    assert (policy.review.branches, policy.review.maintainers) == (("main",), ("lead", "second"))
    assert policy.review.rules == (Rule(("**",), ("lead", "bot", "second")),)
    assert (b"# Ours" in (start or b"")) == ("# Ours" in repo.read("forge-hooks.toml"))

    assert forge(repo, "reviewer", "remove", "lead").code == 0
    assert policy_of(repo).review.rules[0].reviewers == ("bot", "second")
    assert "second: human, maintainer\n  ssh-ed25519 SHA256:" in forge(repo, "reviewer", "list").out


def test_tables_are_separated_by_one_blank_line(repo, keys):
    add(repo, keys, "lead")
    add(repo, keys, "bot", "--agent")
    text = repo.read("forge-hooks.toml")
    assert text.count("\n[") == text.count("\n\n[") == 5 and "\n\n\n" not in text


def test_refused_edits_leave_the_policy_alone(repo, keys):
    assert "must be human" in add(repo, keys, "bot", "--agent").err
    add(repo, keys, "lead")
    before = repo.read("forge-hooks.toml")
    assert "has that key already" in add(repo, keys, "lead").out
    for arguments, cause in (
        (("add", "twin", keys / "lead.pub"), "belongs to lead already"),
        (("add", "lead", keys / "bot.pub", "--agent"), "would count as a human's"),
        (("add", "second", keys / "second"), "it is a private key"),
        (("add", "second", keys / "absent.pub"), "No such file"),
        (("add", "", keys / "second.pub"), "printable"),
        (("remove", "nobody"), "there is no reviewer"),
        (("remove", "lead"), "cannot be removed"),
    ):
        result = forge(repo, "reviewer", *arguments)
        assert result.code == 2 and cause in result.err, result
    assert repo.read("forge-hooks.toml") == before


def test_reviewers_added_at_once_are_all_kept_and_only_one_is_the_first(repo, keys):
    names = {"lead", "second", "spare"}
    commands = [[PROGRAM, "reviewer", "add", name, keys / f"{name}.pub"] for name in names]
    running = [subprocess.Popen(command, cwd=repo.path, stdout=subprocess.DEVNULL) for command in commands]
    assert [process.wait() for process in running] == [0, 0, 0]
    policy = policy_of(repo)
    assert {reviewer.name for reviewer in policy.reviewers} == set(policy.review.rules[0].reviewers) == names
    assert len(policy.review.maintainers) == 1


def test_file_with_several_keys_and_the_reviewers_details(repo, keys):
    lead, second, spare = ((keys / f"{name}.pub").read_text().strip() for name in ("lead", "second", "spare"))
    text = f'# Laptops\r\n{lead}\r\n\r\n  no-pty,command="echo \\" {spare}" {second}\r\nme@corp.example {lead}'
    repo.write({"lead.keys": text.encode("utf-8-sig")})
    flags = ("--email", "a@corp.example", "--email", "b@corp.example", "--handle", "lead", "--handle", "@corp/all")
    assert forge(repo, "reviewer", "add", "lead", "lead.keys", *flags).code == 0
    assert forge(repo, "reviewer", "add", "bot", "-", "--agent", "--paths", "*.lock", stdin=spare.encode()).code == 0
    first, bot = policy_of(repo).reviewers
    assert [key.split() for key in first.keys] == [lead.split()[:2], second.split()[:2]]
    assert (first.emails, first.handles) == (("a@corp.example", "b@corp.example"), ("@lead", "@corp/all"))
    assert (first.paths, bot.paths) == (None, ("*.lock",))
    assert "  handles: @lead, @corp/all\n" in forge(repo, "reviewer", "list").out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no key"),
        ("{0}\nNot Found\n", "line 2 of new.keys"),
        ("{0}\nssh-dss AAAAB3NzaC1kc3M=\n", "'ssh-dss' is not supported"),
        ("cert-authority {0}\n", "certificate authority"),
        ("{0}{0}\n", "two keys"),
        ("---- BEGIN SSH2 PUBLIC KEY ----\n", "ssh-keygen -i"),
    ],
)
def test_unusable_key_file_adds_nobody(repo, keys, text, cause):
    repo.write({"new.keys": text.format((keys / "lead.pub").read_text().strip())})
    result = forge(repo, "reviewer", "add", "lead", "new.keys")
    assert result.code == 2 and cause in result.err and not (repo.path / "forge-hooks.toml").exists()


def test_removing_one_key(repo, keys):
    add(repo, keys, "lead")
    add(repo, keys, "lead", key="spare")
    old, new = (repo.run("ssh-keygen", "-lf", keys / f"{name}.pub").out.split()[1] for name in ("lead", "spare"))
    assert forge(repo, "reviewer", "remove", "lead", "--key", old).code == 0
    assert forge(repo, "reviewer", "list").out == f"lead: human, maintainer\n  ssh-ed25519 {new}\n"
    assert "has no key" in forge(repo, "reviewer", "remove", "lead", "--key", old).err
    assert "the only key" in forge(repo, "reviewer", "remove", "lead", "--key", new.removeprefix("SHA256:")).err


@pytest.mark.parametrize("name", ["second", "other-bot"])
def test_removal_keeps_the_comments_around_the_table(repo, keys, name):
    text = policy_text(keys, 'override = ["lead", "second"] # on call')
    text = re.sub(r"(?m)^\[(.*)\]$", r"\n# About \1\n[\1]", text)
    repo.write({"forge-hooks.toml": text})
    assert forge(repo, "reviewer", "remove", name).code == 0
    assert re.findall("#.*", repo.read("forge-hooks.toml")) == re.findall("#.*", text)
    assert "# About review\n[review]\n" in repo.read("forge-hooks.toml")
    policy = policy_of(repo)
    assert name not in [*(reviewer.name for reviewer in policy.reviewers), *policy.review.override]


def test_no_edit_leaves_a_file_that_nobody_can_approve(repo, keys):
    rule = '[[review.rules]]\npaths = ["src/**"]\nreviewers = ["second", "bot"]'
    repo.commit({"forge-hooks.toml": policy_text(keys, rule), "src/a.py": "", "src/a.lock": ""})
    assert add(repo, keys, "bot", "--paths", "**/*.lock").code == 0
    before = repo.read("forge-hooks.toml")
    for result in (forge(repo, "reviewer", "remove", "second"), add(repo, keys, "second", "--paths", "docs/**")):
        assert result.code == 2 and "too few reviewers could approve src/a.py" in result.err
    assert add(repo, keys, "lead", "--paths", "docs/**").code == 2
    assert repo.read("forge-hooks.toml") == before


def test_without_self_approval_emails_are_needed_and_the_last_maintainer_is_warned(repo, keys):
    add(repo, keys, "lead", "--email", "lead@corp.example")
    repo.commit(
        {"forge-hooks.toml": repo.read("forge-hooks.toml").replace("[review]", "[review]\nself_approval = false")}
    )
    assert "add: --email" in add(repo, keys, "second").err
    assert "other than its author" in add(repo, keys, "second", "--email", "s@corp.example", "--maintainer").out
    assert "lead is now the only maintainer" in forge(repo, "reviewer", "remove", "second").err


@pytest.mark.parametrize(
    ("comment", "flags", "emails"),
    [
        ("lead@corp.example\r", (), ("lead@corp.example",)),
        ("Lead <lead@corp.example> at work", (), ("lead@corp.example",)),
        ("lead@corp.example", ("--email", "other@corp.example"), ("other@corp.example",)),
        ("lead@laptop", (), ()),
        ("lead@Laptop.local", (), ()),
    ],
)
def test_the_address_comes_from_the_keys_comment(repo, keys, comment, flags, emails):
    kind, data, _ = (keys / "lead.pub").read_text().split()
    result = forge(repo, "reviewer", "add", "lead", "-", *flags, stdin=f"{kind} {data} {comment}\n".encode())
    assert policy_of(repo).reviewers[0].emails == emails
    assert ("lead has no address" in result.err) == (not emails)
