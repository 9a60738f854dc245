"""The quick reader agrees with the full parser on whatever it accepts."""

import random

from forge_hooks.lockfiles.entries import Lockfile
from forge_hooks.lockfiles.syntax import plain_yaml, yaml_file
from forge_hooks.lockfiles.table import format_of
from tests.lockfiles.samples import YARN_BERRY

PIECES = [*" \n\t:#\"'\\-?&*!|>[{,%@`.~\x85é", "  ", "\n  ", ": ", " #", "\n---\n", "\n...\n", '"<<"', "\na:\n", '""']


def with_lines(node):
    return {key: (node.lines[key], with_lines(node[key])) for key in node} if isinstance(node, dict) else node


def in_full(text):
    lock = Lockfile("yarn.lock", format_of("yarn.lock"), lambda name: None)
    lock.text = text
    [document] = yaml_file.load_all(lock)
    return document


def disagreements(sample, rounds):
    chance, accepted, wrong = random.Random(1), 0, []
    for _ in range(rounds):
        text = sample
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(["", *PIECES]) + text[at + chance.choice([0, 0, 1, 2]) :]
        if (quick := plain_yaml.parse(text)) is not None:
            accepted += 1
            wrong += [text] if with_lines(quick) != with_lines(in_full(text)) else []
    assert accepted > rounds / 20
    return wrong


def test_it_reads_what_yarn_writes():
    assert with_lines(plain_yaml.parse(YARN_BERRY)) == with_lines(in_full(YARN_BERRY))


def test_it_agrees_after_any_edit():
    assert disagreements('# c\na:\n  "b": c d\n  e:\n    f: "g"\n\nh: .\n', 20_000) == []
