import functools
import json
from collections import Counter
from dataclasses import dataclass

import jsonschema

from .paths import SOURCE

SCHEMA = SOURCE / "docs" / "result.schema.json"


@functools.cache
def validator():
    schema = json.loads(SCHEMA.read_text())
    return jsonschema.validators.validator_for(schema)(schema)


def validate(text):
    """Parses a result document, and insists that it meets the published schema."""
    document = json.loads(text)
    validator().validate(document)
    return document


def matching(records, wanted):
    return [record for record in records
            if all(record[field] == value for field, value in wanted.items())]


def only(records):
    assert len(records) == 1, records
    return records[0]


@dataclass(repr=False)
class Outcome:
    arguments: list
    status: int
    stdout: str
    stderr: str
    ledger: Counter
    addresses: list  # of the machine's GPUs, in the order of its description

    def __repr__(self):
        shown = self.stdout
        if shown.startswith("{"):
            shown = json.dumps(self.json.get("findings"), indent=1)
        return f"{' '.join(self.arguments)}\nexit {self.status}\n{self.stderr}\n{shown}"

    def validate_documents(self, folder):
        if self.stdout.startswith("{"):
            validate(self.stdout)
        for option, value in zip(self.arguments, self.arguments[1:]):
            if option == "-o" and value.endswith(".json") and self.status in (0, 1):
                if (folder / value).is_file():
                    validate((folder / value).read_text())

    @functools.cached_property
    def json(self):
        return json.loads(self.stdout)

    def all(self, key, **wanted):
        """The records of one of the document's lists that have these values."""
        return matching(self.json[key], wanted)

    def one(self, key, **wanted):
        return only(self.all(key, **wanted))

    def rate(self, **wanted):
        return self.one("results", **wanted)["gb_s"]

    def finding(self, code):
        return self.one("findings", code=code)

    def alarms(self):
        """The code and severity of each finding that is more than a remark."""
        return sorted((finding["code"], finding["severity"]) for finding in self.json["findings"]
                      if finding["severity"] != "info")

    def counters(self, prefix):
        """The layer's counters of one kind, by the rest of their names, without zeros."""
        return {name.removeprefix(f"{prefix} "): count for name, count in self.ledger.items()
                if name.startswith(f"{prefix} ") and count}
