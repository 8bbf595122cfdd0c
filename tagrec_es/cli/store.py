"""The options that pick a store, shared by every verb."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from tagrec_es.errors import InputError, StoreNotFoundError

if TYPE_CHECKING:
    from tagrec_es.recommender import Recommender

_OPTIONS = (
    click.option(
        "--store",
        envvar="TAGREC_STORE",
        default="tagrec.db",
        show_default=True,
        show_envvar=True,
        help="A cluster's URL, or the path of an embedded store.",
    ),
    click.option(
        "--namespace",
        envvar="TAGREC_NAMESPACE",
        default="tagrec",
        show_default=True,
        help="Which collection of posts in that store.",
    ),
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="NAME=VALUE",
        help="A setting, such as alpha=0.5 or language=german. May be repeated.",
    ),
)


@dataclass(frozen=True)
class Target:
    """The store that the command line names."""

    store: str = field(repr=False)
    namespace: str
    settings: dict[str, str] = field(repr=False)

    def open(self, *, create: bool = False) -> Recommender:
        """Opens it. One that does not exist is an error, unless the verb writes and may `create` it."""
        from tagrec_es.recommender import Recommender

        recommender = Recommender(self.store, namespace=self.namespace, settings=self.settings)
        if not create and not recommender.exists():
            recommender.close()
            raise StoreNotFoundError(f"{recommender.location} does not exist; `tagrec-es ingest` creates it")
        return recommender


def store_options(verb: Callable[..., None]) -> Callable[..., None]:
    """Adds `--store`, `--namespace` and `--set` to a verb, which gets them as `target`."""

    @wraps(verb)
    def run(store: str, namespace: str, settings: tuple[str, ...], **others: Any) -> None:
        if not all("=" in setting for setting in settings):
            raise InputError("--set takes NAME=VALUE")
        verb(target=Target(store, namespace, dict(each.split("=", 1) for each in settings)), **others)

    decorated: Callable[..., None] = run
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def either(what: str, argument: str | None, option: str | None) -> str:
    """A value that may be given as an argument or as an option of the same name."""
    given = [each for each in (argument, option) if each is not None]
    if len(given) != 1:
        raise click.UsageError(f"give one {what}")
    return given[0]
