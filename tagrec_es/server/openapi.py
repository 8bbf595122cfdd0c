"""The OpenAPI description, made from the calls' types and the library's docstrings."""

from __future__ import annotations

import re
from importlib.metadata import version
from typing import Any

import msgspec

from tagrec_es import checks
from tagrec_es.server import wire
from tagrec_es.server.calls import CALLS, Call
from tagrec_es.server.failures import Failure
from tagrec_es.server.streams import JSON_LINES
from tagrec_es.server.sync_stream import SYNCS, End, SyncStream

Json = dict[str, Any]

_JSON = "application/json"
_STREAM_TYPES = JSON_LINES, "application/octet-stream"  # Some generators know only the second.
_SECTION = re.compile(r"^(Args|Returns|Raises):\n((?: {4}.*\n?)+)", re.MULTILINE)
_ARGUMENT = re.compile(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", re.MULTILINE)
_PYTHON_ONLY = re.compile(r",? or a function of your own|, best from a generator")
_CONSTANT = re.compile(r"\b(None|True|False)\b(?! of)")

_LENGTHS = {
    "user": {"minLength": 1, "maxLength": checks.MAX_USER},
    "item": {"minLength": 1, "maxLength": checks.MAX_ITEM},
    "url": {"maxLength": checks.MAX_ITEM},
    "title": {"maxLength": checks.MAX_TITLE},
    "text": {"maxLength": checks.MAX_TEXT},
}
_FAILURES = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    403: "The token only suggests and recommends, in short lists of public items.",
    404: "The namespace does not exist, and the call needs it.",
    408: "The body arrived too slowly.",
    409: "The sync would remove too many posts or reactions.",
    413: "The body is too large.",
    415: "The body is compressed.",
    422: "An argument is unknown, missing, of the wrong type or past its limit, or an object repeats a key.",
    429: "The service is too busy, and did not begin the call.",
    503: "The store is away, is being rebuilt or cannot be used.",
}
_SYNC_BODY = (
    'JSON lines, of any number. Each is a `{}`, and the last is an `End`, such as `{{"end": true}}`. '
    "A stream that ends in any other way removes nothing."
)


def describe() -> Json:
    """Return the description of the service, in OpenAPI 3.1."""
    calls = list(CALLS.values())
    types = [Failure, End, *(call.arguments for call in calls), *(call.result for call in calls)]
    (failure, _, *schemas), components = msgspec.json.schema_components(types, ref_template=wire.SCHEMA_PATH)
    for component in components.values():
        _document(component, component.pop("description", ""))
    paths = {}
    for call, arguments, result in zip(calls, schemas, schemas[len(calls) :], strict=False):
        _document_arguments(components[call.arguments.__name__], call)
        paths[f"/v1/{call.name}"] = {"post": _operation(call, arguments, result)}
    for name, stream in SYNCS.items():
        properties = components.pop(CALLS[name].arguments.__name__)["properties"]
        paths[f"/v1/{name}"]["post"] |= _sync_request(stream, properties)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "tagrec_es",
            "version": version("tagrec-es"),
            "description": "Suggests tags and recommends items. Each call is the method of `Recommender` "
            "with the same name. Tokens are for a site's back end or its owner, never its visitors.",
        },
        "security": [{"token": []}],
        "paths": paths | _probes(failure),
        "components": {
            "schemas": components,
            "responses": {f"Status{status}": _answer(text, failure) for status, text in _FAILURES.items()},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(call: Call, arguments: Json, result: Json) -> Json:
    summary, _, details = _SECTION.sub("", call.doc).partition("\n\n")
    answer = _answer(_prose(_section(call.doc, "Returns")) or "The call succeeded.", result)
    body: Json = {
        "required": bool(call.required),
        "content": {_JSON: {"schema": arguments}},
    }
    if call.streams:
        # As a second media type, this would make the result a union in generated clients.
        answer["description"] += (
            f" With `Accept: {JSON_LINES}` each is a line, and the last line is an `End`."
        )
    statuses = (status for status in _FAILURES if status != 409 or call.name in SYNCS)
    return {
        "operationId": call.name,
        "summary": _prose(summary),
        "description": _prose(details),
        "requestBody": body,
        "responses": {"200": answer} | _failures(*statuses),
    }


def _sync_request(stream: SyncStream, arguments: Json) -> Json:
    """Describe the arguments of a sync, whose body is the stream of its posts or reactions."""
    parameters = [
        {
            "name": name,
            "in": "query",
            "required": name in stream.required,
            "description": arguments[name]["description"],
            "schema": msgspec.json.schema(hint),
        }
        for name, hint in stream.options.items()
    ]
    content = {kind: {"schema": {"type": "string", "format": "binary"}} for kind in _STREAM_TYPES}
    body = {"required": True, "description": _SYNC_BODY.format(stream.line.__name__), "content": content}
    return {"parameters": parameters, "requestBody": body}


def _probes(failure: Json) -> Json:
    fine = {"type": "object", "properties": {"status": {"const": "ok"}}, "required": ["status"]}
    text = {"description": "The metrics.", "content": {"text/plain": {"schema": {"type": "string"}}}}
    operations: Json = {
        "health": {
            "summary": "Tell that the service is running, without asking the store.",
            "security": [],
            "responses": {"200": _answer("It is running.", fine)},
        },
        "ready": {
            "summary": "Tell whether the store answers, and what calls need is loaded.",
            "security": [],
            "responses": {"200": _answer("It is ready.", fine), "503": _answer("It is not ready.", failure)},
        },
        "metrics": {
            "summary": "Give the metrics of all workers, in Prometheus's format. Either token may ask.",
            "responses": {"200": text} | _failures(401),
        },
    }
    return {f"/{name}": {"get": {"operationId": name, **operation}} for name, operation in operations.items()}


def _answer(description: str, schema: Json) -> Json:
    return {"description": description, "content": {_JSON: {"schema": schema}}}


def _failures(*statuses: int) -> Json:
    return {str(status): {"$ref": f"#/components/responses/Status{status}"} for status in statuses}


def _document_arguments(schema: Json, call: Call) -> None:
    """Add each argument's default and description. Another call may describe the options that two share."""
    for other in (call, CALLS["suggest_tags"], CALLS["recommend_items"]):
        _document_properties(schema, other.doc)
    for name, default in call.defaults.items():
        schema["properties"][name]["default"] = default


def _document(schema: Json, doc: str) -> None:
    if description := _prose(_SECTION.sub("", doc)):
        schema["description"] = description
    _document_properties(schema, doc)


def _document_properties(schema: Json, doc: str) -> None:
    if schema.get("additionalProperties") is False:  # Only what a caller sends is closed to other fields.
        for name in schema["properties"].keys() & _LENGTHS:
            schema["properties"][name] |= _LENGTHS[name]
    for name, text in _ARGUMENT.findall(_section(doc, "Args")):
        if name in schema["properties"]:
            schema["properties"][name].setdefault("description", _prose(text))


def _section(doc: str, title: str) -> str:
    sections: dict[str, str] = dict(_SECTION.findall(doc))
    return sections.get(title, "")


def _prose(text: str) -> str:
    """Join the lines of a docstring, and put JSON's words in the place of Python's."""
    joined = _PYTHON_ONLY.sub("", " ".join(text.split()))
    return _CONSTANT.sub(lambda found: "`null`" if found[0] == "None" else f"`{found[0].lower()}`", joined)
