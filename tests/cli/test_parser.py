import pytest

from forge_hooks.cli.dispatch import COMMANDS, build_parser
from forge_hooks.cli.parser import Parser
from forge_hooks.errors import UsageError
from tests.test_docs import parsers_below

FINDINGS = ("a.py:1:first", "b.py:2:second")
SAMPLES = [("1", "2"), ("lockfiles", "scope"), ("2030-01-01", "2030-01-02"), ("a.example", "b.example"), FINDINGS]


def parsed(parser, words):
    """The options alone, without what the command requires beside them. None for a usage error."""
    for each in (*parser._actions, *parser._mutually_exclusive_groups):
        each.required = False
    try:
        return vars(parser.parse_args(words))
    except UsageError:
        return None


def uses(parser, action):
    """Valid ways to give the option, each with another effect."""
    flag = action.option_strings[0]
    if action.nargs == 0:
        return [[flag]]
    for values in [list(action.choices)[:2]] if action.choices else SAMPLES:
        if all(parsed(parser, [flag, value]) for value in values):
            return [[flag, value] for value in values]
    pytest.fail(f"add two values for {parser.prog} {flag} to SAMPLES")


@pytest.mark.parametrize("command", COMMANDS)
def test_no_option_silently_replaces_an_earlier_one(command):
    for parser in parsers_below(build_parser(command)):
        options = [action for action in parser._actions if action.option_strings and action.dest != "help"]
        given = [(action.dest, words) for action in options for words in uses(parser, action)]
        for name, first in given:
            alone = parsed(parser, first)[name]
            for second in (words for other, words in given if other == name):
                if (both := parsed(parser, first + second)) is None:
                    continue
                is_kept = all(value in both[name] for value in alone) if isinstance(alone, list | tuple) else False
                assert is_kept or both[name] == alone == parsed(parser, second)[name], (parser.prog, first, second)


def test_flags_that_contradict_each_other_need_no_group_to_be_refused():
    parser = Parser()
    parser.add_argument("--on", dest="state", action="store_const", const=True)
    parser.add_argument("--off", dest="state", action="store_const", const=False)
    assert parser.parse_args(["--off", "--off"]).state is False
    with pytest.raises(UsageError, match="--off: not allowed with argument --on"):
        parser.parse_args(["--on", "--off"])


def test_a_second_policy_is_a_usage_error(repo):
    result = repo.check("--policy", "company.toml", "--policy=own.toml")
    assert result.code == 2 and "--policy: given twice" in result.json["findings"][0]["message"]


def test_a_hook_managers_arguments_add_to_the_gates_of_its_hook():
    args = build_parser("hook").parse_args(["hook", "framework", "--only", "lockfiles", "--only", "scope,lockfiles"])
    assert args.only == ("lockfiles", "scope")
