"""docs/report.schema.json, as the judge of a document."""

import json
from pathlib import Path

import jsonschema

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/report.schema.json").read_text())


def closed(schema: object) -> object:
    """Return the schema with no room for a field that it does not describe."""
    if not isinstance(schema, dict):
        return schema
    return {**{key: closed(value) for key, value in schema.items()},
            **({"additionalProperties": False} if "properties" in schema else {})}


AS_SHIPPED = jsonschema.Draft202012Validator(SCHEMA)
CLOSED = jsonschema.Draft202012Validator(closed(SCHEMA))


def validated(document: dict) -> dict:
    """Return the document. It must be valid, and the schema must describe every field of it."""
    CLOSED.validate(document)
    return document


def validated_error(document: dict) -> dict:
    """The same for what a command prints when it has no report to give."""
    jsonschema.Draft202012Validator(closed(SCHEMA["$defs"]["error"])).validate(document)
    return document
