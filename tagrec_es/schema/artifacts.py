"""What a namespace stores besides posts: settings, a list of tags and trained rankers, as named strings.

A setting and the list are stored as JSON. A ranker is one header line and then LightGBM's text form:

    tagrec-ranker features=2 sha256=9f86d081...

The header gives the version of the features that the ranker was fitted to, and a checksum of the text.
LightGBM can end the process when it parses damaged trees, so it is only given text that passes the checksum.
"""

from __future__ import annotations

import hashlib
import re

import msgspec

from tagrec_es.schema.ids import long_hash
from tagrec_es.vocabulary import Tag, Vocabulary

VOCABULARY = "vocabulary"
SETTING_PREFIX = "setting-"
"""The name of a saved setting's artifact is this prefix and then the setting's name."""
TAG_RANKER = "tag-ranker"
ITEM_RANKER = "item-ranker"
TAG_BASELINE = "tag-ranker-trial"
"""The saved tag ranker as it was before it was refitted on all the data. The next training must beat it."""
RANKERS = (TAG_RANKER, TAG_BASELINE, ITEM_RANKER)
PERSONAL_PREFIX = "~tag-ranker-"
"""The name of a user's own tag ranker is this and then a hash. It sorts after the other artifacts' names."""
MAX_PERSONAL_RANKERS = 1_000
"""Every process follows the revisions of all artifacts, so there cannot be very many."""
ON_DEMAND = "~~"
"""This starts the name of an artifact that no process follows or keeps loaded. It is read when a call
needs it, so there may be any number of them, and they may change often."""

_DROPPED = "tag-reranker", "tag-reranker-trial"
"""Format 2 has these rankers besides."""
_HEADER = re.compile(r"tagrec-ranker features=([0-9]{1,9}) sha256=([0-9a-f]{64})\n")


class _SavedVocabulary(msgspec.Struct):
    tags: list[Tag]
    closed: bool


def personal_ranker(user: str) -> str:
    """Return the name of the artifact that holds a user's own tag ranker."""
    return PERSONAL_PREFIX + long_hash(user)


def ignored_artifact(user: str | None) -> str:
    """Return the name of the artifact with the groups of duplicates that a user, or the site, ignores."""
    return ON_DEMAND + long_hash(f"ignored {user or ''}")


def training_artifact(user: str | None) -> str:
    """Return the name of the artifact that records the latest training for a user, or for the site."""
    return ON_DEMAND + long_hash(f"training {user or ''}")


def encode_vocabulary(vocabulary: Vocabulary) -> str:
    """Return the artifact for a list of tags."""
    return msgspec.json.encode(_SavedVocabulary(list(vocabulary.tags.values()), vocabulary.closed)).decode()


def decode_vocabulary(artifact: str) -> Vocabulary:
    """Return the list of tags in an artifact."""
    saved = msgspec.json.decode(artifact, type=_SavedVocabulary)
    return Vocabulary(saved.tags, closed=saved.closed)


def encode_ranker(trees: str, version: int) -> str:
    """Return the artifact for a LightGBM model that was fitted to one version of its features."""
    return f"tagrec-ranker features={version} sha256={_checksum(trees)}\n{trees}"


def decode_ranker(artifact: str) -> tuple[str, int] | None:
    """Return the LightGBM model and the version of its features, or None if the artifact is damaged."""
    header = _HEADER.match(artifact)
    if header and _checksum(trees := artifact[header.end() :]) == header[2]:
        return trees, int(header[1])
    return None


def upgrade_artifact(format: int, name: str, value: str) -> str:
    """Convert an artifact that was saved in an older storage format to the current format.

    Format 1 stored a ranker without a header. It gets one that marks it as outdated. An empty value
    stands for a deleted artifact.
    """
    if name in _DROPPED:
        return ""
    return encode_ranker(value, version=1) if format == 1 and name in RANKERS and value else value


def _checksum(trees: str) -> str:
    return hashlib.sha256(trees.encode(errors="replace")).hexdigest()
