"""Reads a dev container's image, and its features, which image registries serve too."""

from forge_hooks.dependencies.manifests.common import tables
from forge_hooks.dependencies.model import Lockfile
from forge_hooks.dependencies.references.common import add_source, documents, strings
from forge_hooks.dependencies.references.images import add_image
from forge_hooks.dependencies.syntax import json_file


def read(lock: Lockfile) -> None:
    for root in documents(lock, json_file.load_with_comments):
        for text, at in strings(root, "image"):
            add_image(lock, text, at)
        for features in tables(root, "features"):
            for feature in features:
                at = features, feature
                if "://" in feature:
                    add_source(lock, feature.rpartition("/")[2], "", "archive", feature, at)
                elif "/" in feature and not feature.startswith("."):
                    add_image(lock, feature, at)
