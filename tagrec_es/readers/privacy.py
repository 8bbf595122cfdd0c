"""Find the privacy marks among the fields that a format's reader did not use.

A field with a well-known name, such as `private`, is read as a mark. Any other field whose name or value
suggests visibility, audience, secrecy or a state of publication is *unsettled*: its meaning is not guessed,
and nothing is published until the caller gives a rule for it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from tagrec_es.checks import shown
from tagrec_es.errors import InputError
from tagrec_es.readers import limits
from tagrec_es.readers.records import Fields, Options, plain_name, word_set
from tagrec_es.readers.times import parse_time

TOO_DEEP = f"it is nested more than the limit of {limits.MAX_NESTING} levels deep"


# These names and values are read as marks.
_MARKS = {
    **dict.fromkeys(word_set("private isprivate privacy hidden ishidden secret"), "private"),
    **dict.fromkeys(word_set("public ispublic shared isshared visibility"), "public"),
    **dict.fromkeys(word_set("status state access"), "status"),
}
_PRIVATE = word_set("private hidden secret unlisted friends followers direct draft")
_YES = word_set("1 1.0 true t yes y on x ja oui sí si wahr vrai verdadero")
_NO = word_set("0 0.0 false f no n off nein non falsch faux falso")
_EMPTY = word_set("none null nan \\n") | {""}

# A name that contains one of these is unsettled, whatever its value.
_SECRECY = re.compile(
    "priv|secre(?:t(?!ar)|cy)|hidden|visib|viewable|unlisted|draft|audience|confidential|restrict|protect|"
    "passw|embargo|unpublish|nonpublic|permission|sensitiv|classified|clearance|noindex|discoverab|conceal|"
    "geheim|sichtbar|öffentlich|oeffentlich|entwurf|versteckt|vertraulich|verborgen|openbaar|brouillon|"
    "masqué|publié|borrador|ocult|públic|publicad|rascunho|bozza|nascost|pubblic|prywat|ukryt|"
    "приват|скрыт|черновик|видимост|公開|公开|私密|隐藏|草稿|下書き|공개"
)
_AUDIENCE_WORDS = word_set("hide listed acl sharing shared public publicly")
# A name with one of these words is unsettled when it is switched on, or for the second set, switched off.
_HIDING_WORDS = word_set(
    "deleted removed trashed trash spam banned blocked suppressed disabled inactive locked internal pending "
    "personal incognito only quarantined withheld withdrawn retracted scheduled unapproved offline paywall "
    "paywalled gated stealth shadowbanned dm wip exclude excluded"
)
_SHOWING_WORDS = word_set(
    "live active enabled approved show shown display displayed searchable indexable indexed released online "
    "moderated exposed open share shareable accessible available everyone world"
)
# A name with one of these words is unsettled unless its value is known to be harmless.
_STATE_WORDS = word_set(
    "status state pubstate poststatus access accesslevel scope moderation recipients readers viewers circle "
    "circles allowed security classification exposure who workflow perm perms"
)
_HARMLESS_STATES = word_set(
    "ok active public publish published live open approved unread read archive archived done new success "
    "succeeded everyone all"
)
_OTHER_SUBJECTS = word_set("read reading http link crawl fetch sync comment ping marital last")
_DESCRIPTIVE_ENDINGS = word_set("id ids url uri link links name key order count total place")
# A value is unsettled if it has a word of the first set, and all its other words are of the second.
_AUDIENCE_VALUES = _PRIVATE | word_set(
    "restricted confidential protected internal personal unpublished nonpublic invisible pending trash "
    "trashed deleted embargoed drafts members subscribers mutuals only nobody visibility classified unshared "
    "sensitive privat privé privée privado privada privato geheim entwurf brouillon borrador oculto "
    "非公開 私密"
)
_PUBLIC_VALUES = word_set("public published publish everyone")
_CONNECTING_WORDS = word_set(
    "me my self owner author team staff admin admins family and of to for is not non no do top strictly auto "
    "semi close invite password post link note message bookmark review use true yes 1 visible"
)
_RULE = re.compile(r"(private|public):([^=]+)=(.*)|(harmless):(.+)", re.DOTALL)


class Rule(NamedTuple):
    """The caller's statement of what a field means."""

    effect: str
    field: str
    values: frozenset[str]

    def matches(self, word: str) -> bool:
        if "*" in self.values and word not in _EMPTY and word not in _NO:
            return True
        return _comparable(word) in self.values


def parse_rule(text: str) -> Rule:
    """Parse `private:FIELD=VALUES`, `public:FIELD=VALUES` or `harmless:FIELD`."""
    if not (match := _RULE.fullmatch(text)):
        raise InputError(
            f"a privacy rule is private:FIELD=VALUE, public:FIELD=VALUE or harmless:FIELD, not {shown(text)}"
        )
    values = frozenset(_comparable(_word(value)) for value in (match[3] or "").split(","))
    return Rule(match[1] or match[4], match[2] or match[5], values)


@dataclass(slots=True)
class Verdict:
    """What some fields say about the privacy of their post."""

    private: bool = False
    public: bool = False
    fault: str = ""
    unsettled: dict[str, object] = field(default_factory=dict)
    required: set[str] = field(default_factory=set)
    """Those of `MarkReader.required` that were among the fields."""


class _Meaning(NamedTuple):
    """What is known about a field from its name and the caller's options."""

    path: str
    mark: str
    rules: list[Rule]
    harmless: bool
    suspects: Callable[[object, str], bool] | None


class MarkReader:
    """Reads privacy marks under one caller's options."""

    def __init__(self, options: Options) -> None:
        self._rules = [parse_rule(text) for text in options.privacy]
        chosen = {name: mark for mark, name in options.columns.items() if mark in ("private", "public")}
        self._chosen = {_plain_path(name): mark for name, mark in chosen.items()}
        named = [*chosen, *(rule.field for rule in self._rules if rule.effect != "harmless")]
        self.not_found = {_plain_path(name): name for name in named}
        """The fields that the caller has named as marks, and that no record has had so far."""
        self.required = {_plain_path(rule.field) for rule in self._rules if rule.effect == "public"}
        self.required |= {path for path, mark in self._chosen.items() if mark == "public"}
        """The fields that the caller has named as making a post public."""
        self._meaning = lru_cache(maxsize=4096)(self._find_meaning)

    def may_mark(self, name: str) -> bool:
        """Return whether a column of this name could hold a mark."""
        meaning = self._meaning(name, name)
        return bool(meaning.mark or meaning.rules or meaning.suspects) and not meaning.harmless

    def is_read(self, name: str) -> bool:
        """Return whether a field of this name is read as a mark."""
        meaning = self._meaning(name, name)
        return bool(meaning.rules) or meaning.mark in ("private", "public")

    def judge(self, fields: Fields, prefix: str = "") -> Verdict:
        """Return what the fields say. `prefix` is the path of the object that has them, as in `tags.`."""
        verdict = Verdict()
        try:
            for name, value in fields:
                for path, leaf in leaves(name, value):
                    meaning = self._meaning(prefix + path, name if path == name else "")
                    if not self._settle(meaning, leaf, verdict):
                        verdict.unsettled.setdefault(prefix + path, leaf)
        except InputError as error:
            verdict.private, verdict.fault = True, str(error)
        return verdict

    def _settle(self, meaning: _Meaning, value: object, verdict: Verdict) -> bool:
        """Add what one value says to the verdict. Return False if its meaning is in doubt."""
        word, mark = _word(value), meaning.mark
        self.not_found.pop(meaning.path, None)
        if meaning.path in self.required:
            verdict.required.add(meaning.path)
        if any(rule.effect == "private" and rule.matches(word) for rule in meaning.rules):
            verdict.private = True
        elif allowing := [rule for rule in meaning.rules if rule.effect == "public"]:
            allowed = any(rule.matches(word) for rule in allowing)
            verdict.public, verdict.private = verdict.public or allowed, verdict.private or not allowed
        elif meaning.harmless:
            pass
        elif mark and word in _PRIVATE:
            verdict.private = True
        elif meaning.rules:
            # The rule settles the field's name, but may have overlooked one of its values.
            verdict.private |= mark == "private" and word in _YES
            return not _names_audience(word)
        elif mark and word in ("public", "shared"):
            verdict.public = True
        elif meaning.path == "visibility" and word.isdigit() and meaning.path not in self._chosen:
            return False  # Sites number their levels of visibility in either direction.
        elif mark in ("private", "public", "likely private") and _comparable(word) in ("yes", "no", ""):
            hides = (word in _YES) == (mark != "public")
            verdict.private |= hides
            verdict.public |= not hides and word not in _EMPTY and mark != "likely private"
        elif mark in ("private", "public"):
            raise InputError(f"{shown(value)} does not say whether the post is {mark}; write yes or no")
        elif meaning.suspects and meaning.suspects(value, word):
            return False
        else:
            return not (_names_audience(word) or (word in _PUBLIC_VALUES and not meaning.suspects))
        return True

    def _find_meaning(self, path: str, name: str) -> _Meaning:
        """Describe the field at a path. `name` is empty for a nested field, which is never a known mark."""
        plain = _plain_path(path)
        mark = self._chosen.get(plain) or _MARKS.get(plain_name(name), "")
        if not mark and "priv" in plain_name(name) and not re.search("(?:no[nt]?|un)priv", plain_name(name)):
            mark = "likely private"
        rules = [
            rule for rule in self._rules if rule.effect != "harmless" and _plain_path(rule.field) == plain
        ]
        harmless = any(
            rule.effect == "harmless" and f"{plain}.".startswith(f"{_plain_path(rule.field)}.")
            for rule in self._rules
        )
        return _Meaning(plain, mark, rules, harmless, _test_for(path))


def mentions_privacy(text: str) -> bool:
    """Return whether a text that could not be parsed has any word that a privacy mark might use."""
    return bool(_SECRECY.search(text := text.casefold()) or re.search(r"public\b|shared|published", text))


def leaves(path: str, value: object, depth: int = 1) -> Iterator[tuple[str, object]]:
    """Yield every plain value within a value, with its path of keys. A cell of JSON counts as nested."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if not isinstance(value, (dict, list)):
        yield path, value
    elif depth >= limits.MAX_NESTING:
        raise InputError(TOO_DEEP)
    elif not value:
        yield path, None
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from leaves(f"{path}.{key[:100]}", member, depth + 1)
    else:
        for member in value:
            yield from leaves(path, member, depth + 1)


def _test_for(path: str) -> Callable[[object, str], bool] | None:
    """Return the test for the values that leave a field unsettled, or None if its name suggests nothing."""
    ordered = _words(path)
    words, last = set(ordered), "".join(ordered[-1:])
    if last == "count":
        return None
    if _SECRECY.search(path.casefold()):
        return lambda value, word: True
    if last in _DESCRIPTIVE_ENDINGS and not words & {"status", "state", "access"}:
        return None
    if words & _AUDIENCE_WORDS or last in ("ispublic", "ispublished"):
        return lambda value, word: True
    if words & {"publish", "published"} and last not in ("by", "in"):
        return lambda value, word: not _is_past(value)
    if (words & _STATE_WORDS and not words & _OTHER_SUBJECTS) or ordered in (["to"], ["cc"], ["bcc"]):
        # A capitalised `state` is part of an address, and three digits are an HTTP status.
        return lambda value, word: (
            word not in _EMPTY
            and word not in _HARMLESS_STATES
            and not re.fullmatch(r"[1-5]\d\d|\d{4}-\d\d-\d\d.*", word)
            and not (last == "state" and words.isdisjoint(("post", "publication")) and _is_place(value))
        )
    if words & _HIDING_WORDS or (words & {"login", "auth"} and words & {"required", "requires"}):
        return lambda value, word: word not in _EMPTY and word not in _NO
    if words & _SHOWING_WORDS:
        return lambda value, word: word in _NO
    return None


def _is_place(value: object) -> bool:
    return isinstance(value, str) and (value.istitle() or (value.isupper() and len(value) <= 3))


def _is_past(value: object) -> bool:
    """Return whether a value is a year or a date that has passed."""
    if _comparable(_word(value)) in ("yes", "no", "") or re.fullmatch(r"\d{1,3}", str(value)):
        return False
    try:
        time = parse_time(value, "day-first")
    except InputError:
        return re.search(r"\b(?:1\d|20)\d\d\b", str(value)) is not None
    return time is not None and time.timestamp() <= datetime.now(UTC).timestamp()


def _names_audience(word: str) -> bool:
    """Return whether a value is a phrase such as "friends only", and says nothing else."""
    if len(word) > 40:
        return False
    words = set(re.findall(r"[^\W_]+", re.sub(r"(?<=\w)only$|^only(?=\w)", " only ", word)))
    negated = bool(words & {"not", "non", "no"} and words & (_PUBLIC_VALUES | {"visible"}))
    rest = words - _AUDIENCE_VALUES
    return (negated or rest != words) and rest - _PUBLIC_VALUES <= _CONNECTING_WORDS


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _word(value: object) -> str:
    return str(value).strip().casefold()


def _comparable(word: str) -> str:
    return "yes" if word in _YES else "no" if word in _NO else "" if word in _EMPTY else word


def _plain_path(path: str) -> str:
    return ".".join(map(plain_name, path.split(".")))
