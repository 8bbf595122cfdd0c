"""The `serve` subcommand, which runs the HTTP service and its page."""

from __future__ import annotations

import os
import secrets
from dataclasses import replace
from importlib.util import find_spec

import click

from tagrec_es.cli import output
from tagrec_es.cli.store import StoreTarget, store_options
from tagrec_es.errors import InputError

_NEEDED = ("fastapi", "uvicorn", "prometheus_client")


@click.command()
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Where to listen. Beyond loopback, give a token."
)
@click.option(
    "--port", type=click.IntRange(0, 65_535), default=8000, show_default=True, help="0 picks a free port."
)
@click.option(
    "--token",
    envvar="TAGREC_TOKEN",
    help="The token for every call. By default one is made and printed. Other users can see an option: "
    "prefer TAGREC_TOKEN.",
)
@click.option(
    "--suggest-token",
    envvar="TAGREC_SUGGEST_TOKEN",
    help="A second token, which only suggests tags and recommends items. Prefer TAGREC_SUGGEST_TOKEN.",
)
@click.option(
    "--workers",
    type=click.IntRange(1, 256),
    envvar="TAGREC_WORKERS",
    default=1,
    show_default=True,
    show_envvar=True,
    help="How many processes answer calls.",
)
@click.option(
    "--max-body",
    type=click.IntRange(1),
    default=16,
    show_default=True,
    metavar="MIB",
    help="The size of the largest body, in MiB.",
)
@click.option(
    "--max-calls",
    type=click.IntRange(1),
    default=128,
    show_default=True,
    metavar="N",
    help="How many calls of each kind a worker takes at once.",
)
@store_options
def serve(
    target: StoreTarget,
    host: str,
    port: int,
    token: str | None,
    suggest_token: str | None,
    workers: int,
    max_body: int,
    max_calls: int,
) -> None:
    """Run the HTTP service, with a page for trying and reviewing.

    POST /v1/CALL takes the arguments of the library's call as JSON, and /openapi.json describes them.
    """
    if not all(map(find_spec, _NEEDED)):
        raise InputError("the service needs the extra `serve`: pip install 'tagrec-es[serve]'")
    from tagrec_es.server import processes
    from tagrec_es.server.service import Service
    from tagrec_es.server.tokens import Tokens

    if workers > 1 and target.store == ":memory:":
        raise InputError("workers cannot share a store in memory: give a file, or leave --workers out")
    if workers > 1 and not hasattr(os, "fork"):
        raise InputError("this system cannot fork, so it runs only one worker: leave --workers out")
    address, supplied = processes.Address.of(host, port), (token or "").strip()
    if not supplied and not address.is_loopback:
        raise InputError(
            f"other machines can reach --host {host}, so set TAGREC_TOKEN to a secret of your own"
        )
    token = supplied or secrets.token_urlsafe(32)
    tokens = Tokens(token, (suggest_token or "").strip() or None)
    recommender = target.open(create=True)
    sample = replace(target, namespace=f"{target.namespace[:121]}-sample").open(create=True)

    with address.listen() as listener:
        service = Service(recommender, sample, workers, max_body << 20, max_calls)

        def announce(problem: str | None) -> None:
            link = processes.url_of(listener.getsockname()) + ("" if supplied else f"#token={token}")
            click.echo(f"Open {link}")
            output.note(f"Serving {recommender.location}. Ctrl-C stops it.")
            if problem:
                output.note(f"Calls get the status 503 for as long as this lasts: {problem}")

        try:
            processes.serve(service, tokens, listener, workers, announce)
        finally:
            service.metrics.remove_files()
