"""Checks what the dialects write against the official SDKs' types and the providers' rules.

Reads a JSON list of {kind, dialect, value} on stdin. Prints a JSON list with the problems of each.
"""

import json
import sys

import history_rules
import schema_rules
import sdk_types


def problems(item):
    kind, dialect, value = item["kind"], item["dialect"], item["value"]
    yield from sdk_types.check(kind, dialect, value)
    if kind == "tools":
        yield from schema_rules.check(dialect, value)
        yield from schema_rules.check_examples(dialect, value, item.get("examples", []))
    elif kind == "history":
        yield from history_rules.check(dialect, value)


json.dump([list(problems(item)) for item in json.load(sys.stdin)], sys.stdout)
