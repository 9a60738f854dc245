"""`deps --all`."""

import base64
import json
from pathlib import Path

import cyclonedx.schema
import pytest
from jsonschema import Draft7Validator
from referencing import Registry, Resource

from tests.dependencies.formats.samples import SAMPLES
from tests.support import HASH, npm_lock


def validated(text):
    folder = Path(cyclonedx.schema.__file__).with_name("_res")
    schemas = {file.name: json.loads(file.read_bytes()) for file in folder.glob("*.schema.json")}
    base = "http://cyclonedx.org/schema/"
    registry = Registry().with_resources((base + name, Resource.from_contents(each)) for name, each in schemas.items())
    document = json.loads(text)
    Draft7Validator(schemas["bom-1.6.SNAPSHOT.schema.json"], registry=registry).validate(document)
    return document


def test_each_package_is_listed_once_with_its_locked_version(repo):
    repo.commit(
        {
            "package.json": '{"dependencies": {"alpha": "^1", "unlocked": "^2"}}',
            "package-lock.json": npm_lock(),
            ".npmrc": "@corp:registry=https://npm.corp.example/\n",
            "old/package-lock.json": npm_lock(names=["ignored"]),
            "forge-hooks.toml": '[lockfiles]\nignore = ["old/**"]\n',
        }
    )
    text = "package-lock.json\n  alpha     1.0.0\npackage.json\n  unlocked\n\nforge-hooks: 2 packages in 2 files\n"
    assert repo.forge_ok("deps", "--all").out == text
    assert [[*each.values()] for each in repo.forge_ok("deps", "--all", "--format", "json").json["packages"]] == [
        ["package-lock.json", "npm", "alpha", "1.0.0", "pkg:npm/alpha@1.0.0"],
        ["package.json", "npm", "unlocked", None, "pkg:npm/unlocked"],
    ]
    assert "| <code>alpha</code> | <code>1.0.0</code> |" in repo.forge_ok("deps", "--all", "--format", "markdown").out


def test_the_bill_of_materials_fits_the_published_schema(repo):
    files = {f"{name}/{path}": text for name, (path, text) in SAMPLES.items()}
    files |= {f"{folder}/package-lock.json": npm_lock(names=["@a/b"]) for folder in "ab"}
    repo.commit(files | {"Dockerfile": "FROM base:1\n", "requirements.txt": "x @ https://me:hunter2@f.example/x.zip\n"})
    text = repo.forge_ok("deps", "--all", "--format", "cyclonedx").out
    components = validated(text)["components"]
    by_reference = {each["bom-ref"]: each for each in components}
    assert len(by_reference) == len(components) and "hunter2" not in text
    assert len(by_reference["pkg:npm/%40a/b@1.0.0"]["evidence"]["occurrences"]) == 2
    assert by_reference["image:base@1"]["type"] == "container"
    assert repo.forge_ok("deps", "--format", "cyclonedx").out == text


def test_an_unreadable_file_makes_it_incomplete(repo):
    repo.commit({"Cargo.lock": "not [toml", "package-lock.json": npm_lock()})
    result = repo.forge("deps", "--all", "--format", "cyclonedx")
    document = validated(result.out)
    assert (result.code, document["compositions"]) == (3, [{"aggregate": "incomplete"}]) and "Cargo.lock" in result.err
    assert document["components"][0]["hashes"] == [{"alg": "SHA-512", "content": base64.b64decode(HASH[7:]).hex()}]


@pytest.mark.parametrize("flags", ["--staged --format cyclonedx", "--find a --format markdown", "--all --verify"])
def test_flags_that_would_be_ignored_are_refused(repo, flags):
    assert repo.forge("deps", *flags.split()).code == 2
