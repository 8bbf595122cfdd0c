"""Tag suggestions and item recommendations for sites where people tag things."""

from importlib import import_module
from typing import TYPE_CHECKING

from tagrec_es.errors import (
    InputError,
    PostsRefusedError,
    ReindexingError,
    StoreError,
    StoreFormatError,
    StoreNotFoundError,
    StoreUnavailableError,
    TagrecError,
    WriteInterruptedError,
)
from tagrec_es.post import Post
from tagrec_es.results import (
    AddResult,
    ItemRecommendation,
    Proposal,
    Reason,
    Status,
    TagSuggestion,
    TrainReport,
)

if TYPE_CHECKING:
    from tagrec_es.recommender import Recommender
    from tagrec_es.settings import Settings
else:

    def __getattr__(name):
        # These two bring numpy, scipy and pydantic, which `tagrec-es --help` should not wait for.
        if name in ("Recommender", "Settings"):
            return getattr(import_module(f"tagrec_es.{name.lower()}"), name)
        raise AttributeError(f"module 'tagrec_es' has no attribute {name!r}")


__all__ = [
    "AddResult",
    "InputError",
    "ItemRecommendation",
    "Post",
    "PostsRefusedError",
    "Proposal",
    "Reason",
    "Recommender",
    "ReindexingError",
    "Settings",
    "Status",
    "StoreError",
    "StoreFormatError",
    "StoreNotFoundError",
    "StoreUnavailableError",
    "TagSuggestion",
    "TagrecError",
    "TrainReport",
    "WriteInterruptedError",
]
