"""Writes the generated parts of the manual: `make docs`, or `python -m tests.reference`.

A page marks each part with `<!-- generated: NAME -->` and `<!-- end -->`. The text around them is written by hand.
"""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path

from forge_hooks.cli.dispatch import COMMANDS, build_parser
from forge_hooks.codes.table import CODES
from forge_hooks.policy.validate import SCHEMA_FILE
from tests.generated_schema import schema

DOCS = Path(__file__).parent.parent / "docs"
PART = re.compile(r"(?s)(<!-- generated: (\w+) -->\n).*?(<!-- end -->)")


def table(heading, rows):
    def line(cells):
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"

    return line(heading) + "|---" * len(heading) + "|\n" + "".join(map(line, rows))


def key_rows(definition, prefix=""):
    for key, value in definition.get("properties", {}).items():
        name = prefix + key
        meaning = [value["description"]] if "description" in value else []
        # The codes that an exception may name are too many for a cell.
        if "enum" in value and key != "code":
            meaning.append(" or ".join(f"`{json.dumps(choice)}`" for choice in value["enum"]) + ".")
        if "default" in value:
            meaning.append(f"Default: `{json.dumps(value['default'])}`.")
        if meaning:
            yield f"`{name}`", " ".join(meaning)
        yield from key_rows(value, f"{name}.")
        yield from key_rows(value.get("items", {}), f"{name}[].")
        yield from key_rows(value.get("additionalProperties") or {}, f"{name}.NAME.")


def keys():
    return table(["Key", "Meaning"], key_rows(json.loads(schema())))


def subcommands(parser):
    actions = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    return actions[0].choices if actions else {}


def parsers_below(parser):
    for child in subcommands(parser).values():
        yield child
        yield from parsers_below(child)


def runnable_commands():
    """Each command's name, parser and documented arguments."""
    for command in COMMANDS:
        for parser in parsers_below(build_parser(command)):
            if not subcommands(parser):
                shown = [each for each in parser._actions if each.dest != "help" and each.help != argparse.SUPPRESS]
                yield parser.prog.removeprefix("forge-hooks "), parser, shown


def spelling(argument):
    flag = max(argument.option_strings, key=len, default=None)
    if argument.nargs == 0:
        return flag
    value = argument.metavar or argument.dest.upper()
    if flag:
        return f"{flag} {value}"
    return {"?": "[{}]", "*": "[{}...]", "+": "{}..."}.get(argument.nargs, "{}").format(value)


def commands():
    rows = []
    for name, parser, arguments in runnable_commands():
        usage = " ".join([name, *(spelling(each) for each in arguments if not each.option_strings)])
        rows.append((f"`{usage}`", " ".join(parser.description.split())))
    return table(["Command", "Purpose"], rows)


def flags():
    """A flag that means the same in several commands has one row."""
    users = defaultdict(lambda: defaultdict(list))
    for name, _, arguments in runnable_commands():
        group, _, subcommand = name.partition(" ")
        for argument in arguments:
            if argument.option_strings:
                meaning = (argument.help or "") % vars(argument)
                users[spelling(argument), meaning][group].append(subcommand)
    rows = [
        (f"`{flag}`", ", ".join(f"{group} {'/'.join(names)}".strip() for group, names in groups.items()), meaning)
        for (flag, meaning), groups in users.items()
    ]
    return table(["Flag", "Commands", "Meaning"], sorted(rows))


def codes():
    sections = []
    for gate in dict.fromkeys(code.gate for code in CODES.values()):
        rows = [(f"`{name}`", code.summary) for name, code in CODES.items() if code.gate == gate]
        sections.append(f"## {gate.capitalize()}\n\n{table(['Code', 'Meaning'], rows)}")
    return "\n".join(sections)


PARTS = {"keys": keys, "commands": commands, "flags": flags, "codes": codes}


def regenerated(text):
    return PART.sub(lambda part: f"{part[1]}\n{PARTS[part[2]]()}\n{part[3]}", text)


if __name__ == "__main__":
    SCHEMA_FILE.write_text(schema(), encoding="utf-8")
    for page in DOCS.rglob("*.md"):
        page.write_text(regenerated(page.read_text(encoding="utf-8")), encoding="utf-8")
