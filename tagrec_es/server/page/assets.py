"""Serves the page's HTML, CSS and JavaScript, which hold no data and so need no token."""

from __future__ import annotations

from pathlib import Path

from fastapi import FastAPI, Request, Response

_FOLDER = Path(__file__).with_name("static")
# Python's own table of types can be overridden by the system's, and a module of the wrong type does not run.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # The browser then refuses every way of turning a string into markup or code.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Referrer-Policy": "no-referrer",
    # Showing a saved link must not look up its host.
    "X-DNS-Prefetch-Control": "off",
}


def add_assets(app: FastAPI) -> None:
    """Give each file a route of its own, so that no request's path is ever looked up on disk."""
    for file in _FOLDER.rglob("*"):
        if file.suffix in _MEDIA_TYPES:
            path = "/" if file.suffix == ".html" else f"/static/{file.relative_to(_FOLDER).as_posix()}"
            _add_asset(app, path, file.read_bytes(), _MEDIA_TYPES[file.suffix])


def _add_asset(app: FastAPI, path: str, content: bytes, media_type: str) -> None:
    async def send(_: Request) -> Response:
        return Response(content, media_type=media_type, headers=_HEADERS)

    app.router.add_route(path, send, include_in_schema=False)
