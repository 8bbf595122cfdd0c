"""The options that pick a store, which every subcommand has."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from tagrec_es.cli import output
from tagrec_es.cli.options import Subcommand, all_of
from tagrec_es.errors import InputError, StoreNotFoundError

if TYPE_CHECKING:
    from tagrec_es.recommender import Recommender

_OPTIONS = all_of(
    click.option(
        "--store",
        envvar="TAGREC_STORE",
        default="tagrec.db",
        show_default=True,
        show_envvar=True,
        help="A cluster's URL, several with commas between, or the path of an embedded store.",
    ),
    click.option(
        "--namespace",
        envvar="TAGREC_NAMESPACE",
        default="tagrec",
        show_default=True,
        show_envvar=True,
        help="Which collection of posts in that store.",
    ),
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="NAME=VALUE",
        help="A setting, such as alpha=0.5 or language=german. May be repeated.",
    ),
    # The library reads these variables itself, and only for a cluster.
    click.option(
        "--api-key", help="A cluster's API key. Other users can see an option: prefer TAGREC_API_KEY."
    ),
    click.option("--username", help="Who logs in to the cluster. Or set TAGREC_USERNAME."),
    click.option("--password", help="Their password. Prefer TAGREC_PASSWORD."),
    click.option("--ca-file", metavar="FILE", help="PEM certificates to trust. Or set TAGREC_CA_FILE."),
)


@dataclass(frozen=True)
class StoreTarget:
    """The store that the command line names."""

    pattern: str = field(repr=False)
    namespace: str
    settings: dict[str, str] = field(repr=False)

    @property
    def store(self) -> str:
        """The store, in whose path the namespace's name takes the place of `{namespace}`."""
        return self.pattern.replace("{namespace}", self.namespace)

    def open(self, *, create: bool = False) -> Recommender:
        """Open the store. It is an error if it does not exist, unless the subcommand may `create` it."""
        from tagrec_es.recommender import Recommender

        recommender = Recommender(self.store, namespace=self.namespace, settings=self.settings)
        if not create and not recommender.exists():
            recommender.close()
            raise StoreNotFoundError(f"{recommender.location} does not exist; `tagrec-es ingest` creates it")
        return recommender


def store_options(subcommand: Subcommand) -> Subcommand:
    """Add `--store`, `--namespace`, `--set` and the credentials to a subcommand, as its `target`."""

    @wraps(subcommand)
    def run(store: str, namespace: str, settings: tuple[str, ...], **others: Any) -> None:
        if not all("=" in setting for setting in settings):
            raise InputError("--set takes NAME=VALUE")
        given = dict(setting.split("=", 1) for setting in settings)
        for name in ("api_key", "username", "password", "ca_file"):
            if (value := others.pop(name)) is not None:
                given[name] = value
        try:
            subcommand(target=StoreTarget(store, namespace, given), **others)
        except KeyboardInterrupt as interrupt:
            for line in getattr(interrupt, "__notes__", ()):  # One may say how many posts were stored.
                output.note(line)
            raise

    return _OPTIONS(run)


def either(what: str, argument: str | None, option: str | None) -> str:
    """Return a value that may be given either as an argument or as an option of the same name."""
    given = [value for value in (argument, option) if value is not None]
    if len(given) != 1:
        raise click.UsageError(f"give one {what}")
    return given[0]
