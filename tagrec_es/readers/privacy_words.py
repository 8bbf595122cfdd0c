"""The words by which a field's name or value suggests that it says who can see a post."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache

from tagrec_es.readers.records import word_set
from tagrec_es.readers.times import possible_times

PRIVATE_VALUES = word_set("private hidden secret unlisted friends followers direct draft")
PUBLIC_VALUES = word_set("public published publish everyone")
_YES = word_set("1 1.0 true t yes y on x ja oui sí si wahr vrai verdadero")
_NO = word_set("0 0.0 false f no n off nein non falsch faux falso")
_EMPTY = word_set("none null nan \\n") | {""}

# A name that contains one of these is a possible mark, whatever its value. So is a value in another
# language than English that starts with one.
_FOREIGN_STEMS = (
    "geheim|sichtbar|öffentlich|oeffentlich|entwurf|versteckt|vertraulich|verborgen|openbaar|publiek|"
    "brouillon|masqué|publié|publique|borrador|ocult|públic|publicad|rascunho|bozza|nascost|pubblic|prywat|"
    "ukryt|publikow|offentlig|приват|скрыт|черновик|видимост|публи[кч]|公開|公开|私密|隐藏|草稿|下書き|공개"
)
_SECRECY = re.compile(
    "priv|secre(?:t(?!ar)|cy)|hidden|visib|viewable|unlisted|draft|audience|confidential|restrict|protect|"
    "passw|embargo|unpublish|nonpublic|permission|sensitiv|classified|clearance|noindex|discoverab|conceal|"
    f"disclos|publicity|readable.?by|seen.?by|shared?.?(?:with|level|mode)|{_FOREIGN_STEMS}"
)
_AUDIENCE_NAMES = word_set(
    "hide listed acl sharing shared public publicly vis prv pvt tlp allowlist whitelist denylist blacklist"
)
# A name with one of these words is a possible mark when it is switched on.
_HIDING_NAMES = word_set(
    "deleted removed trashed trash spam banned blocked suppressed disabled inactive locked internal pending "
    "personal incognito only quarantined withheld withdrawn retracted scheduled unapproved offline paywall "
    "paywalled gated stealth shadowbanned dm wip exclude excluded unshared sealed masked censored redacted "
    "encrypted nda hid deny"
)
# A name with one of these words is a possible mark when it is switched off, or is negated as in `no_share`.
_SHOWING_NAMES = word_set(
    "live active enabled approved show shown display displayed searchable indexable indexed indexing "
    "released online moderated reviewed expose exposed open share shareable accessible available everyone "
    "world global pub publication"
)
# A name with one of these words is a possible mark when its value is a date that is still to come.
_RELEASE_NAMES = word_set("pub publication release released live available online")
# These words name an audience if their value is a yes. Otherwise they hold counts, as `followers` does.
_GROUP_NAMES = word_set("friends followers members subscribers staff premium anonymous preview")
# A name with one of these words is a possible mark unless its value is known to be harmless.
_STATE_NAMES = word_set(
    "status state pubstate poststatus access accesslevel scope moderation recipients readers viewers circle "
    "circles allow allowed security exposure who workflow lifecycle perm perms roles stage phase approval"
)
_HARMLESS_STATES = word_set(
    "ok active public publish published live open approved unread read toread reading archive done finished "
    "complete completed new success succeeded everyone everybody all"
)
# These names concern something other than who can see the post.
_OTHER_SUBJECTS = re.compile(
    r"\b(?:comments|pings|notifications|open graph|(?:open|last) access|"
    r"(?:read|reading|http|link|crawl|fetch|sync|comment|ping|marital|last) stat(?:e|us))\b"
)
# A name that ends in one of these describes a thing, as `public_id` does.
_DESCRIPTIVE_ENDINGS = word_set("id ids url uri link links name key order total place score rating ref")
_NEGATIONS = word_set("no not non dont never")
_KNOWN_NAMES = (
    _AUDIENCE_NAMES | _HIDING_NAMES | _SHOWING_NAMES | _GROUP_NAMES | PUBLIC_VALUES | {"me", "release"}
)
# This matches two words that are run together, as in `isactive` or `friendsonly`.
_RUN_TOGETHER = re.compile(rf"(is|not?|dont|only)?({'|'.join(sorted(_KNOWN_NAMES))})(only|date|time)?")

# A value names an audience if it has a word of the first set, and all its other words are of the second.
_AUDIENCE_VALUES = PRIVATE_VALUES | word_set(
    "restricted confidential protected internal personal unpublished nonpublic invisible pending trash "
    "trashed deleted removed spam embargoed drafts members subscribers mutuals only nobody "
    "visibility classified unshared sensitive limited locked scheduled unreviewed unapproved rejected "
    "just incognito noindex dm privat privé privée privado privada privato личное 非公開"
)
_CONNECTING_WORDS = word_set(
    "me my self owner author team staff admin admins family and of to for from with is not non no do top "
    "auto semi close invite password post link note message bookmark review search use true yes 1 visible "
    "share shared publication work strictly"
)


def as_word(value: object) -> str:
    """Return a value as trimmed text without case."""
    return str(value).strip().casefold()


def yes_or_no(word: str) -> str:
    """Return "yes", "no" or "" for the spellings of true, false and null, and any other word unchanged."""
    return "yes" if word in _YES else "no" if word in _NO else "" if word in _EMPTY else word


def mentions_privacy(text: str) -> bool:
    """Return whether a text that could not be parsed has any word that a privacy mark might use."""
    return bool(_SECRECY.search(text := text.casefold()) or re.search(r"public\b|shared|published", text))


def value_test(path: str) -> Callable[[object], bool] | None:
    """Return the test for the values that make a field a possible mark, or None if its name is harmless."""
    ordered = [part for word in _words(path) for part in _parts(word)]
    words, last = set(ordered), "".join(ordered[-1:])
    if last == "count":
        return None
    if _SECRECY.search(path.casefold()):
        return lambda value: True
    if last in _DESCRIPTIVE_ENDINGS and not words & {"status", "state", "access"}:
        return None
    if words & _AUDIENCE_NAMES:
        return lambda value: True
    if words & _NEGATIONS and words & (_SHOWING_NAMES | PUBLIC_VALUES | {"index"}):
        return _is_on
    if words & {"publish", "published"} and last not in ("by", "in"):
        return lambda value: not _is_past(value)
    needs_login = words & {"required", "requires", "min"} and words & {"login", "auth", "role"}
    if needs_login or (words & _HIDING_NAMES and not words & {"comments", *_STATE_NAMES}):
        return _is_on
    if _OTHER_SUBJECTS.search(" ".join(ordered)):
        return None
    if words & _STATE_NAMES or ordered in (["to"], ["cc"], ["bcc"]):
        return _is_unknown_state
    if ordered in (["share"], ["for"], ["view"]):
        return lambda value: _is_off(value) or as_word(value) in ("me", "self", "owner", "team")
    if words & {"can", "may"} and words & {"view", "read", "see"}:
        return lambda value: yes_or_no(as_word(value)) != "yes"
    if words & _RELEASE_NAMES:
        return lambda value: _is_off(value) or _is_future(value)
    if words & _SHOWING_NAMES:
        return _is_off
    if last in _GROUP_NAMES:
        return lambda value: yes_or_no(as_word(value)) == "yes" and as_word(value) != "1"
    return None


def names_audience(value: object) -> bool:
    """Return whether a value is a phrase such as "friends only", or a short list of flags that has one."""
    return isinstance(value, str) and len(value) <= 100 and _has_audience_phrase(value)


@lru_cache(maxsize=4096)
def _has_audience_phrase(text: str) -> bool:
    # A comma with a space after it is prose, as in "Friends, Romans".
    for phrase in re.split(r"[;|]|,(?! )", text):
        words = set(_words(re.sub(r"(?i)(?<=\w)only$|^only(?=\w)", " only ", phrase.strip())))
        if len(words) == 1 and re.match(_FOREIGN_STEMS, min(words)):
            return True
        negated = words & _NEGATIONS and words & (PUBLIC_VALUES | {"visible", "share", "publication"})
        rest = words - _AUDIENCE_VALUES - PUBLIC_VALUES
        if (negated or words & _AUDIENCE_VALUES) and rest <= _CONNECTING_WORDS:
            return True
    return False


def _is_on(value: object) -> bool:
    return yes_or_no(as_word(value)) not in ("no", "")


def _is_off(value: object) -> bool:
    return as_word(value) in _NO or (
        isinstance(value, str) and as_word(value) in ("none", "never", "disabled")
    )


def _is_unknown_state(value: object) -> bool:
    """Return whether a value is other than empty, a harmless state, an HTTP status or a date."""
    word = as_word(value)
    return (
        word not in _EMPTY
        and "".join(_words(word)) not in _HARMLESS_STATES
        and not re.fullmatch(r"[1-5]\d\d(?: \D+)?|\d{4}-\d\d-\d\d.*", word)
    )


def _is_past(value: object) -> bool:
    """Return whether a value is a year or a date that has passed."""
    if yes_or_no(as_word(value)) in ("yes", "no", "") or re.fullmatch(r"\d{1,3}", str(value)):
        return False
    if times := possible_times(value):
        return max(times) <= datetime.now(UTC)
    year = re.search(r"\b(?:1\d|20)\d\d\b", str(value))
    return year is not None and int(year[0]) <= datetime.now(UTC).year


def _is_future(value: object) -> bool:
    return any(time > datetime.now(UTC) for time in possible_times(value))


def _parts(word: str) -> list[str]:
    match = _RUN_TOGETHER.fullmatch(word)
    return [part for part in match.groups() if part] if match else [word]


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
