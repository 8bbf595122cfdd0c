"""Validated settings."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from tagrec_es.errors import InputError
from tagrec_es.schema.analysis import languages

SAVABLE = ("alpha", "beta", "gamma", "hits", "decay", "neighbours")
"""The settings that a store can keep for every process that opens it."""
LAYOUT = ("language", "shards", "replicas")
"""The settings that a store is created with. Only `reindex` changes them."""
CREDENTIALS = ("api_key", "username", "password", "ca_file")
"""For a cluster that is given by its URL, each may also come from the environment, as TAGREC_API_KEY does."""


class Settings(BaseModel):
    """A setting given here wins over one saved in the store, which wins over the default."""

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
    """Picks the stemmer and the stop words of a new store."""
    shards: int = Field(default=1, ge=1, le=1_024)
    """Primary shards of a new index."""
    replicas: int | None = Field(default=None, ge=0)
    """Replicas of a new index. By default one where there is a second node."""

    timeout: float = Field(default=30, gt=0)
    """Seconds to wait for each answer from the store."""
    write_timeout: float = Field(default=10, gt=0, le=86_400)
    """Seconds after which a write of up to 100 posts gives up, retries included."""
    retries: int = Field(default=8, ge=0, le=100)
    """How often a write is tried again, with growing pauses, when the cluster is away or busy."""

    api_key: SecretStr | None = None
    """The `encoded` value of an Elasticsearch API key, or its id and key with a colon between."""
    username: str | None = None
    password: SecretStr | None = None
    ca_file: Path | None = None
    """PEM certificates to trust in the place of the public authorities."""

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            problems = "; ".join(f"{each['loc'][0]}: {_problem(each)}" for each in error.errors())
            raise InputError(f"bad setting: {problems}") from None

    @field_validator("language")
    @classmethod
    def _known_language(cls, language: str) -> str:
        if language not in languages():
            raise ValueError(f"choose from {', '.join(languages())}")
        return language

    @classmethod
    def of(cls, settings: object) -> Settings:
        """Settings from what a caller may pass as `settings=`."""
        if isinstance(settings, Settings):
            return settings
        if settings is None:
            return cls()
        if isinstance(settings, Mapping):
            return cls(**{str(name): value for name, value in settings.items()})
        raise InputError(f"settings must be a Settings or a dict, not {type(settings).__name__}")

    def given(self) -> dict[str, Any]:
        """The settings that were named, as opposed to left at their defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}


def _problem(error: Mapping[str, Any]) -> str:
    if error["type"] == "extra_forbidden":
        return f"no such setting (there are {', '.join(Settings.model_fields)})"
    return str(error["msg"]).removeprefix("Value error, ")
