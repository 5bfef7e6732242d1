"""The saved files of tests/saved, and edited copies of them."""

import json

from fake_machine import SOURCE

SAVED = SOURCE / "tests" / "saved"
COMMANDS = ("measure", "topology", "check", "matrix", "contention", "soak", "latency", "tune")
FORMATS = ("table", "json", "csv", "legacy", "markdown", "html", "junit", "prometheus")


def path_of(command):
    return SAVED / "v1" / f"{command}.json"


def load(command, host=None):
    document = json.loads(path_of(command).read_text())
    if host:
        document["host"]["name"] = host
    return document


def scaled(document, factor, gpu=0):
    for result in document["results"]:
        if result["gpu"] == gpu:
            result["gb_s"] *= factor
            result["samples_gb_s"] = [sample * factor for sample in result["samples_gb_s"]]
    return document


def save(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path
