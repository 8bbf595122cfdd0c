"""Turns every error into a status and a JSON body."""

from __future__ import annotations

import logging
from asyncio import CancelledError
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from tagrec_es import errors
from tagrec_es.results import SyncRefusedError, SyncResult
from tagrec_es.server import wire

_log = logging.getLogger("tagrec_es.server")

_LIBRARY_STATUSES: dict[type, int] = {
    wire.NotJsonError: 400,
    errors.StoreNotFoundError: 404,
    SyncRefusedError: 409,
    errors.InputError: 422,
    errors.PostsRefusedError: 422,
    errors.TagrecError: 503,
}
"""An error has the status of its nearest class here. A fault of the store or the encoder is a 503."""

_NAMES = {
    400: "BadRequest",
    401: "Unauthorized",
    403: "Forbidden",
    404: "NotFound",
    405: "MethodNotAllowed",
    408: "RequestTimeout",
    413: "ContentTooLarge",
    415: "UnsupportedMediaType",
    429: "TooManyRequests",
}
_HEADERS = {
    401: {"www-authenticate": "Bearer"},
    408: {"connection": "close"},
    429: {"retry-after": "1"},
    503: {"retry-after": "5"},
}
CLIENT_GONE = 499
"""nginx's status for a request whose client did not wait. Only the metrics see it."""

_SYNC_RESULT: Any = wire.output_type(SyncResult)


class RefusedPost(msgspec.Struct):
    """A post or reaction that was not stored. `position` counts from 0 among those that were sent."""

    position: int
    reason: str


class Failure(msgspec.Struct):
    """Why a request failed.

    `error` is the name of the library's error, or else of the status. After a write that failed part of the
    way, `stored` is how many posts or reactions were stored, and `refused` lists those that were refused.
    After a refused sync, `missing` is how many it would have removed, and `result` is what it did.
    """

    error: str
    message: str
    stored: int | msgspec.UnsetType = msgspec.UNSET
    refused: list[RefusedPost] | msgspec.UnsetType = msgspec.UNSET
    missing: int | msgspec.UnsetType = msgspec.UNSET
    result: _SYNC_RESULT | msgspec.UnsetType = msgspec.UNSET


def response_for(error: BaseException) -> Response:
    """Return the answer to a request that raised an error, and log a fault that is not the caller's."""
    if isinstance(error, HTTPException):
        name = _NAMES.get(error.status_code) or HTTPStatus(error.status_code).phrase.replace(" ", "")
        message = _with_notes(error.detail, error)
        if message == HTTPStatus(error.status_code).phrase:  # A router does not say what would be right.
            message = f"{message.lower()}: a call is POST /v1/<call>, and /openapi.json lists the routes"
        return respond(error.status_code, Failure(name, message), error.headers)
    if isinstance(error, ClientDisconnect):
        return Response(status_code=CLIENT_GONE)
    if isinstance(error, CancelledError):
        return respond(503, Failure("Stopped", "the service was stopped before the call finished; repeat it"))
    if not isinstance(error, errors.TagrecError):
        _log.error("A request met an unexpected error.", exc_info=error)
        return respond(
            500, Failure("InternalError", "the service met an unexpected error, which it has logged")
        )
    status = next(_LIBRARY_STATUSES[kind] for kind in type(error).__mro__ if kind in _LIBRARY_STATUSES)
    # The caller sees the class that the manual names, and not an internal subclass.
    public = errors.__name__, SyncRefusedError.__module__
    name = next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ in public)
    failure = Failure(name, _with_notes(str(error), error), getattr(error, "stored", msgspec.UNSET))
    if isinstance(error, errors.PostsRefusedError):
        failure.refused = [RefusedPost(refusal.position, refusal.reason) for refusal in error.refused]
    if isinstance(error, SyncRefusedError):
        failure.missing, failure.result = error.missing, msgspec.Raw(wire.encode(error.result))
    if status == 503:
        _log.warning("A request failed with %s.", name)
    return respond(status, failure)


def respond(status: int, failure: Failure, headers: Mapping[str, str] | None = None) -> Response:
    """Return a failure as JSON, with the headers that its status calls for."""
    # A file's name can hold bytes that are not UTF-8.
    failure.message = failure.message.encode(errors="backslashreplace").decode()
    headers = {**_HEADERS.get(status, {}), **(headers or {})}
    return Response(msgspec.json.encode(failure), status, headers, "application/json")


def _with_notes(message: str, error: BaseException) -> str:
    """Add the notes of an error to its message. One may say how many posts were stored before it."""
    return ". ".join([message, *getattr(error, "__notes__", ())])
