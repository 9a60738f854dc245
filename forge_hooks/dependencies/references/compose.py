"""Reads the images in a compose file."""

from forge_hooks.dependencies.manifests.common import tables
from forge_hooks.dependencies.model import Lockfile
from forge_hooks.dependencies.references.common import documents, strings, texts_in
from forge_hooks.dependencies.references.images import add_image
from forge_hooks.dependencies.references.variables import expand


def read(lock: Lockfile) -> None:
    for root in documents(lock):
        services = list(tables(root, "services.*"))
        # Beside `build`, an image names the result, which other services can then use.
        built = {text for service in services if "build" in service for text, _ in strings(service, "image")}
        for service in services:
            for text, at in strings(service, "image"):
                is_pulled = service.get("pull_policy") == "always"
                if is_pulled or (text not in built and service.get("pull_policy") not in ("never", "build")):
                    add_image(lock, expand(text, {}), at)
            for build in tables(service, "build"):
                for name, context in texts_in(build, "additional_contexts").items():
                    if context.startswith("docker-image://"):
                        at = build["additional_contexts"], name
                        add_image(lock, expand(context.removeprefix("docker-image://"), {}), at)
