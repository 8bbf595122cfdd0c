"""The `serve` subcommand, which runs the HTTP service and its page."""

from __future__ import annotations

import os
import secrets
from contextlib import ExitStack
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import click

from tagrec_es.cli import output
from tagrec_es.cli.store import StoreTarget, store_options
from tagrec_es.errors import InputError
from tagrec_es.installing import install_command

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
    "--sites",
    "sites_file",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="TAGREC_SITES",
    show_envvar=True,
    help="A file of further namespaces to serve under /sites/NAMESPACE/. Each line has a namespace, its "
    "token and perhaps suggest=TOKEN. With {namespace} in --store, each has a file of its own.",
)
@click.option(
    "--max-open",
    type=click.IntRange(0),
    default=64,
    show_default=True,
    metavar="N",
    help="How many idle namespaces of --sites a worker keeps open.",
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
    sites_file: Path | None,
    max_open: int,
    workers: int,
    max_body: int,
    max_calls: int,
) -> None:
    """Run the HTTP service, with a page for trying and reviewing.

    POST /v1/CALL takes the arguments of the library's call as JSON, and /openapi.json describes them.
    """
    if not all(map(find_spec, _NEEDED)):
        raise InputError(f"the service needs the extra `serve`: {install_command('serve')}")
    from tagrec_es.recommender import Recommender
    from tagrec_es.server import processes
    from tagrec_es.server.service import Service
    from tagrec_es.server.shared import Shared
    from tagrec_es.server.sites import Sites
    from tagrec_es.server.tokens import Tokens

    if workers > 1 and target.store == ":memory:":
        raise InputError("workers cannot share a store in memory: give a file, or leave --workers out")
    if sites_file and target.store == ":memory:":
        raise InputError(
            "a site that is closed would lose a store in memory: give a file, or leave --sites out"
        )
    if workers > 1 and not hasattr(os, "fork"):
        raise InputError("this system cannot fork, so it runs only one worker: leave --workers out")
    address, supplied = processes.Address.of(host, port), (token or "").strip()
    if not supplied and not address.is_loopback:
        raise InputError(
            f"other machines can reach --host {host}, so set TAGREC_TOKEN to a secret of your own"
        )
    token = supplied or secrets.token_urlsafe(32)
    tokens = Tokens(target.namespace, token, (suggest_token or "").strip() or None, sites_file)
    shared = Shared(workers, max_body << 20, max_calls)

    def open_site(name: str, is_hosted: bool = True) -> Service:
        def open_namespace(namespace: str) -> Recommender:
            store = replace(target, namespace=name).store  # The page's sample is kept in its site's file.
            return StoreTarget(store, namespace, target.settings).open(create=True)

        return Service(open_namespace, name, shared, is_hosted=is_hosted, fixed=target.settings.keys())

    with ExitStack() as stack:
        stack.callback(shared.metrics.remove_files)
        own = open_site(target.namespace, is_hosted=False)
        listener = stack.enter_context(address.listen())

        def announce(problem: str | None) -> None:
            link = processes.url_of(listener.getsockname()) + ("" if supplied else f"#token={token}")
            click.echo(f"Open {link}")
            others = f", and those in {sites_file} under /sites/NAMESPACE/" if sites_file else ""
            output.note(f"Serving {own.recommender.location}{others}. Ctrl-C stops it.")
            if problem:
                output.note(f"Calls get the status 503 for as long as this lasts: {problem}")

        processes.serve(Sites(own, open_site, max_open), tokens, listener, announce)
