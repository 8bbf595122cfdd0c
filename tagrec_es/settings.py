"""The settings of a recommender, and their validation."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import platformdirs
import Stemmer
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from tagrec_es.checks import expanded
from tagrec_es.errors import InputError

SAVABLE = ("alpha", "beta", "gamma", "hits", "decay", "neighbours")
"""The settings that a store can keep for every process that opens it."""
LAYOUT = ("language", "encoder", "shards", "replicas")
"""The settings that a store is created with. Only `reindex` changes them."""
CREDENTIALS = ("api_key", "username", "password", "ca_file")
"""For a cluster that is given by its URL, each may also come from the environment, as TAGREC_API_KEY does."""
LANGUAGES = (*Stemmer.algorithms(), "none")
"""Snowball's languages, and "none" for no stemming and no stop words."""

_DEFAULT_RETRIES = 8
_DAY = 86_400


class Settings(BaseModel):
    """The settings of a recommender, given as keyword arguments.

    A setting that is given here wins over one that is saved in the store, which wins over the default.

    Raises:
        InputError: A setting is unknown or out of its range.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    alpha: float = Field(default=0.7, ge=0, le=1)
    """STaR's α: the weight of the personal hits. The community's get the rest."""
    beta: float = Field(default=0.5, ge=0, le=1)
    """STaR's β: the least similarity of a hit, as a share of the best one's."""
    gamma: float = Field(default=0.2, ge=0, le=1)
    """STaR's γ: the relevance that a tag must exceed."""
    hits: int = Field(default=50, ge=1, le=1_000)
    """How many hits STaR takes from each index."""
    decay: float = Field(default=0.5, ge=0, le=10)
    """BLL's d: how fast the use of a tag is forgotten."""
    neighbours: int = Field(default=20, ge=1, le=10_000)
    """How many nearest users supply CIRTT's candidates."""

    language: str = "english"
    """The language of a new store, which picks its stemmer and stop words: one of Snowball's, or "none".

    Set it for any text but English, so that the parts of compound words match too.
    """
    encoder: str | None = Field(default=None, min_length=1, max_length=4_096)
    """The sentence encoder of a new store: its name on the model hub, or a folder.

    A process that opens the store needs this setting only if it keeps the same model in another place.
    """
    shards: int = Field(default=1, ge=1, le=1_024)
    """The number of primary shards of a new index."""
    replicas: int | None = Field(default=None, ge=0, le=1_024)
    """The number of replicas of a new index. By default it has one if there is a second node."""

    timeout: float = Field(default=30, gt=0, le=_DAY)
    """How many seconds to wait for each answer from the store."""
    write_timeout: float = Field(default=10, gt=0, le=_DAY)
    """After how many seconds a small write gives up, retries included.

    A small write stores up to 100 posts or reactions and 1.5 million characters, deletes, or saves settings
    or a list of tags. `forget` and `remove_item` get the time again for each 2,000 posts. If you raise
    `retries` and do not set this, only `retries` limits a write.
    """
    retries: int = Field(default=_DEFAULT_RETRIES, ge=0, le=100)
    """How often a write is tried again, with growing pauses, when the cluster is away or busy.

    The default's pauses take about 25 seconds in all.
    """

    cache: bool | Path = Field(default=True, union_mode="left_to_right")
    """The folder in which the processes of one machine share the snapshot.

    True stands for the folder in TAGREC_CACHE or else the user's cache folder. With False, each process loads
    the snapshot from the store and keeps it in its own memory, as it does if the folder cannot be written.
    """

    api_key: SecretStr | None = None
    """The `encoded` value of an Elasticsearch API key, or its id and key with a colon between."""
    username: str | None = None
    """Who logs in to the cluster."""
    password: SecretStr | None = None
    """That user's password."""
    ca_file: Path | None = None
    """A file of PEM certificates to trust in the place of the public authorities."""

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            problems = "; ".join(f"{problem['loc'][0]}: {_describe(problem)}" for problem in error.errors())
            raise InputError(f"bad setting: {problems}") from None

    @field_validator("language")
    @classmethod
    def _known_language(cls, language: str) -> str:
        if language not in LANGUAGES:
            raise ValueError(f"choose from {', '.join(LANGUAGES)}")
        return language

    @field_validator("encoder", mode="before")
    @classmethod
    def _folder_as_text(cls, encoder: object) -> object:
        return str(expanded(encoder).absolute()) if isinstance(encoder, Path) else encoder

    @field_validator("cache", mode="before")
    @classmethod
    def _possible_folder(cls, cache: object) -> object:
        if cache == "" or "\0" in str(cache):
            raise ValueError("give True, False or a folder's path")
        return cache

    @classmethod
    def of(cls, settings: object) -> Settings:
        """Convert whatever a caller may pass as `settings=`."""
        if isinstance(settings, Settings):
            return settings
        if settings is None:
            return cls()
        if isinstance(settings, Mapping):
            return cls(**{str(name): value for name, value in settings.items()})
        raise InputError(f"settings must be a Settings or a dict, not {type(settings).__name__}")

    @property
    def small_write_limit(self) -> float:
        """The `write_timeout` in force.

        A caller who raises `retries` and does not set it has asked to wait.
        """
        wants_to_wait = self.retries > _DEFAULT_RETRIES and "write_timeout" not in self.model_fields_set
        return math.inf if wants_to_wait else self.write_timeout

    def cache_folder(self) -> Path | None:
        """Return the folder that the setting `cache` stands for, if any."""
        cache = (
            Settings(cache=os.environ.get("TAGREC_CACHE") or True).cache if self.cache is True else self.cache
        )
        if not isinstance(cache, bool):
            return expanded(cache).absolute()
        if not cache:
            return None
        try:
            return expanded(platformdirs.user_cache_dir("tagrec_es", appauthor=False))
        except (RuntimeError, InputError):  # The account has no home folder.
            return None

    def given(self) -> dict[str, Any]:
        """Return the settings that were named, as opposed to left at their defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}


def _describe(error: Mapping[str, Any]) -> str:
    if error["type"] == "extra_forbidden":
        return f"no such setting (there are {', '.join(Settings.model_fields)})"
    return str(error["msg"]).removeprefix("Value error, ")
