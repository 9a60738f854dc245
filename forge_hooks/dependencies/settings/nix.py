"""Reads the binary caches and the flake registry that nix.conf, or `nixConfig` in flake.nix, names."""

import re

from forge_hooks.dependencies.included_settings import Includes, read_with_includes
from forge_hooks.dependencies.model import Artifact, Lockfile
from forge_hooks.dependencies.sources import location_artifact
from forge_hooks.dependencies.unknown_keys import read_other_setting
from forge_hooks.util.lines import LineIndex

_SETTING = r"(?:(?:extra-)?(?:(?:trusted-)?substituters|binary-caches)|flake-registry)"
_URL = r"""(?i)\b[a-z][a-z0-9-]{1,9}://[^\s"';\]]*+"""
_STRING_OR_COMMENT = r'"(?:[^"\\\n]++|\\.)*+"?|(#[^\n]*+|/\*.*?(?:\*/|\Z))'
_NIX_CONFIG = r'\bnixConfig"?\s*+(?:=\s*+(?:rec\s*+)?\{(?:[^"}]++|"[^"]*+"?)*+|\.(?:[^";]++|"[^"]*+"?)*+)'


def read_conf(lock: Lockfile) -> None:
    read_with_includes(lock, _read_conf_file)


def _read_conf_file(lock: Lockfile) -> Includes:
    includes: Includes = []
    for number, line in enumerate(lock.text.split("\n"), 1):
        key, _, value = map(str.strip, line.partition("#")[0].partition("="))
        if include := re.fullmatch(r"!?include\s++(\S++)", line.partition("#")[0].strip()):
            includes.append((include[1], number))
        elif re.fullmatch(_SETTING, key):
            lock.artifacts += [_cache(url, number) for url in re.findall(_URL, value)]
        else:
            read_other_setting(lock, [key], value, number)
    return includes


def read_flake(lock: Lockfile) -> None:
    """flake.nix is code, but Nix takes only literals in `nixConfig`."""
    if "nixConfig" not in lock.text:
        return
    text = re.sub(_STRING_OR_COMMENT, _without_comment, lock.text, flags=re.DOTALL)
    lines = LineIndex(text)
    assignment = re.compile(r'(?<![\w-])(?!nixConfig)([\w-]++)"?\s*+=(?:[^";]++|"[^"]*+"?)*+')
    for config in re.finditer(_NIX_CONFIG, text):
        for setting in assignment.finditer(text, *config.span()):
            for url in re.compile(_URL).finditer(text, *setting.span()):
                if re.fullmatch(_SETTING, setting[1]):
                    lock.artifacts.append(_cache(url[0], lines.number_at(url.start())))
                else:
                    read_other_setting(lock, [setting[1]], url[0], lines.number_at(url.start()))


def _cache(url: str, line: int) -> Artifact:
    return location_artifact("", "", "index", url.replace("ssh-ng://", "ssh://"), line)


def _without_comment(match: re.Match[str]) -> str:
    return " " + "\n" * match[0].count("\n") if match[1] else match[0]
