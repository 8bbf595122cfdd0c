"""Read the records of a backup that are not posts.

Each is a JSON object with a single key, and its fields are nested under that. So no program that looks for
a `user` and an `item` takes a dismissal for a public post.
"""

from __future__ import annotations

import msgspec

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.results import Dismissal
from tagrec_es.vocabulary import SavedTags, Tag, Vocabulary

DISMISSAL, VOCABULARY = "dismissal", "vocabulary"


class _SavedVocabulary(msgspec.Struct, forbid_unknown_fields=True):
    tags: list[Tag]
    closed: bool = False


def backup_record(value: object) -> Dismissal | SavedTags | None:
    """Return the dismissal or the vocabulary that a JSON value is, or None if it is neither.

    Raises:
        InputError: The value has the key of one, but is not valid.
    """
    if not isinstance(value, dict) or len(value) != 1:
        return None
    [(kind, fields)] = value.items()
    if kind not in (DISMISSAL, VOCABULARY) or not isinstance(fields, dict):
        return None
    try:
        if kind == DISMISSAL:
            dismissal = msgspec.convert(fields, Dismissal)
            return Dismissal(checks.user(dismissal.user), checks.item(dismissal.item))
        saved = msgspec.convert(fields, _SavedVocabulary)
        Vocabulary(saved.tags, closed=saved.closed)  # This checks the list as a whole.
        return SavedTags(saved.tags, closed=saved.closed)
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"the {kind} is not valid ({error})") from None
