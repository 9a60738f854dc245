"""The action, and the recipes in docs/enforce.md."""

import re
import sys

import yaml

from tests.support import PROJECT

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
INSTALL, CHECK = ACTION["runs"]["steps"]
TOKEN = "job-token-" + "x" * 80


def recipe(heading, number=1):
    """The first YAML block under that heading, or a later one."""
    page = (PROJECT / "docs/enforce.md").read_text()
    return re.search(rf"(?ms)^#+ {heading}\n(?:.*?^```yaml\n){{{number}}}(.*?)^```", page)[1]


def run_step(step, job, given=None):
    values = {f"inputs.{name}": spec["default"] for name, spec in ACTION["inputs"].items()}
    values |= {"inputs.token": TOKEN, "steps.install.outputs.python": sys.executable} | (given or {})
    env = {name: values[re.fullmatch(r"\$\{\{ (.+) }}", value)[1]] for name, value in step["env"].items()}
    return job.checkout.run("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"], env=job.env | env)
