"""Tag suggestions and item recommendations for sites where people tag things."""

from importlib import import_module
from typing import TYPE_CHECKING

from tagrec_es.errors import (
    EncoderError,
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
from tagrec_es.reaction import Reaction
from tagrec_es.results import (
    AddResult,
    Dismissal,
    ItemRecommendation,
    MergePreview,
    Proposal,
    Reason,
    Restored,
    SimilarUser,
    Status,
    SyncRefusedError,
    SyncResult,
    TagChange,
    TagInfo,
    TagSuggestion,
    Training,
    TrainReport,
    UserInfo,
)
from tagrec_es.schema.links import canonical_item
from tagrec_es.vocabulary import Tag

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
    "Dismissal",
    "EncoderError",
    "InputError",
    "ItemRecommendation",
    "MergePreview",
    "Post",
    "PostsRefusedError",
    "Proposal",
    "Reaction",
    "Reason",
    "Recommender",
    "ReindexingError",
    "Restored",
    "Settings",
    "SimilarUser",
    "Status",
    "StoreError",
    "StoreFormatError",
    "StoreNotFoundError",
    "StoreUnavailableError",
    "SyncRefusedError",
    "SyncResult",
    "Tag",
    "TagChange",
    "TagInfo",
    "TagSuggestion",
    "TagrecError",
    "TrainReport",
    "Training",
    "UserInfo",
    "WriteInterruptedError",
    "canonical_item",
]
