"""Make one list of tags from a thesaurus, which has several languages and need not keep a list's rules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from tagrec_es.checks import MAX_TAG, shown
from tagrec_es.errors import InputError
from tagrec_es.post import tag_key
from tagrec_es.vocabulary import MAX_ALIASES_OF_A_TAG, MAX_DESCRIPTION, MAX_LISTED, Tag

Warn = Callable[[str], object]

_LANGUAGES = (
    "arabic:ar armenian:hy basque:eu catalan:ca czech:cs danish:da dutch:nl dutch_porter:nl english:en "
    "esperanto:eo estonian:et finnish:fi french:fr german:de greek:el hindi:hi hungarian:hu indonesian:id "
    "irish:ga italian:it lithuanian:lt nepali:ne norwegian:nb:no:nn persian:fa polish:pl porter:en "
    "portuguese:pt romanian:ro russian:ru serbian:sr sesotho:st spanish:es swedish:sv tamil:ta turkish:tr "
    "yiddish:yi"
)
CODES = {name: codes for name, *codes in (language.split(":") for language in _LANGUAGES.split())}
"""The ISO 639-1 codes of each language that a store can have."""


class Text(NamedTuple):
    """A label or a note. Its language is a code in lower case, or is empty if the file gives none."""

    language: str
    text: str


class Concept(NamedTuple):
    """An entry of a thesaurus, with its texts in every language."""

    id: str
    names: Sequence[Text]
    aliases: Sequence[Text] = ()
    notes: Sequence[Text] = ()


class Draft(msgspec.Struct, forbid_unknown_fields=True):
    """A tag as a file gives it, which may be past the limits of a `Tag`."""

    name: str
    description: str = ""
    aliases: list[str] = msgspec.field(default_factory=list)
    blocked: bool = False


def in_language(concepts: Sequence[Concept], language: str, warn: Warn) -> Iterator[Draft]:
    """Yield the concepts that have a name in a language, or else in the only language that they have."""
    codes = CODES.get(language, [language.lower(), language.lower().partition("-")[0]])
    found = [Text(code, code) for code in sorted({name.language for one in concepts for name in one.names})]
    if not any(_texts(found, codes)):
        if len(found) > 1:
            choices = ", ".join(code for code, _ in found if code)
            raise InputError(f"it has no labels in {shown(language)}; give --language with one of {choices}")
        if codes := [code for code, _ in found if code]:
            warn(f"it has no labels in {shown(language)}, so those in {shown(codes[0])} are used")
    for concept in concepts:
        if names := _texts(concept.names, codes):
            notes = _texts(concept.notes, codes)
            yield Draft(names[0], notes[0] if notes else "", names[1:] + _texts(concept.aliases, codes))
        else:
            warn(f"{shown(concept.id)} is left out, since it has no label in the language of the list")


def _texts(texts: Sequence[Text], codes: Sequence[str]) -> list[str]:
    """Return the texts in a language or in a regional form of it, and then those that name no language."""
    found = (
        text for code in (*codes, "") for language, text in texts if f"{language}-".startswith(f"{code}-")
    )
    return list(dict.fromkeys(found))


def fitted(drafts: Iterable[Draft], warn: Warn) -> list[Tag]:
    """Return tags that can be saved together, and warn of whatever had to be joined, cut or left out."""
    tags = _joined(drafts, warn)
    _drop_unclear_aliases(tags, warn)
    for tag in tags.values():
        if (count := len(tag.aliases)) > MAX_ALIASES_OF_A_TAG:
            warn(f"{shown(tag.name)} has {count:,} aliases, and keeps the first {MAX_ALIASES_OF_A_TAG}")
        if len(tag.description) > MAX_DESCRIPTION:
            warn(f"the description of {shown(tag.name)} is cut to {MAX_DESCRIPTION:,} characters")
        tag.aliases, tag.description = tag.aliases[:MAX_ALIASES_OF_A_TAG], tag.description[:MAX_DESCRIPTION]
    return [Tag(tag.name, tag.description, tag.aliases, tag.blocked) for tag in tags.values()]


def _joined(drafts: Iterable[Draft], warn: Warn) -> dict[str, Draft]:
    tags: dict[str, Draft] = {}
    for count, draft in enumerate(drafts, 1):
        if count > MAX_LISTED:
            raise InputError(f"it has more than the limit of {MAX_LISTED:,} tags")
        if (first := tags.setdefault(tag_key(draft.name), draft)) is not draft:
            warn(f"{shown(draft.name)} is listed again, and is joined with the first {shown(first.name)}")
            first.description = first.description or draft.description
            first.aliases += draft.aliases
            first.blocked |= draft.blocked
    return tags


def _drop_unclear_aliases(tags: dict[str, Draft], warn: Warn) -> None:
    claims = Counter(key for tag in tags.values() for key in set(map(tag_key, tag.aliases)))
    for own_key, tag in tags.items():
        aliases, tag.aliases, seen = tag.aliases, [], {own_key, ""}
        for alias in aliases:
            if (key := tag_key(alias)) in seen:
                continue
            seen.add(key)
            if key in tags or claims[key] > 1 or len(alias) > MAX_TAG:
                why = "is a tag itself" if key in tags else "names several tags"
                why = "is too long" if len(alias) > MAX_TAG else why
                warn(f"the alias {shown(alias)} of {shown(tag.name)} is left out, since it {why}")
            else:
                tag.aliases.append(alias)
