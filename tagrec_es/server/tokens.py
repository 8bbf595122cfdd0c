"""The bearer tokens, and what each of them may do in which namespace."""

from __future__ import annotations

import logging
import re
from collections.abc import Mapping
from enum import IntEnum
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from starlette.exceptions import HTTPException

from tagrec_es.errors import InputError

_log = logging.getLogger("tagrec_es.server")

_MOST_FAULTS = 20
_SENDABLE = re.compile(r"[!-~]{1,4096}")
_TOKEN = r'(?!suggest=)([!-"$-~]{16,4096})'
# The second token has a mark, or two lines that were joined by mistake would give one site's to another.
_SITE = re.compile(rf"([a-z0-9][a-z0-9_-]{{0,120}})(?<!-sample)\s+{_TOKEN}(?:\s+suggest={_TOKEN})?")
_FORM = (
    'is not "NAMESPACE TOKEN" or "NAMESPACE TOKEN suggest=TOKEN": a namespace has up to 121 lower-case '
    'letters, digits, "-" or "_" and does not end in "-sample", and a token has at least 16 ASCII characters'
)


class Access(IntEnum):
    """What a route needs, or a token gives. Each level includes the ones before it."""

    ANYONE = 0
    SUGGEST = 1
    OWNER = 2


class _Grant(NamedTuple):
    site: str | None
    """The namespace that the token is good for, or None for the service's own."""
    access: Access


class Tokens:
    """The tokens of the service's own namespace, and those in the file of sites, which may change.

    A token is looked up by its hash, so the time that this takes tells nothing about any token or site.
    """

    def __init__(self, namespace: str, owner: str, suggest: str | None, sites: Path | None) -> None:
        if owner == suggest:
            raise InputError("TAGREC_SUGGEST_TOKEN must differ from TAGREC_TOKEN")
        given = {owner: Access.OWNER} | ({suggest: Access.SUGGEST} if suggest else {})
        if not all(map(_SENDABLE.fullmatch, given)):
            raise InputError("a token must be up to 4,096 ASCII letters, digits and signs, with no space")
        self._own = {_hash(token): _Grant(None, access) for token, access in given.items()}
        self._namespace = namespace
        self._file, self._of_sites = sites, dict[bytes, _Grant]()
        self._read_at: object = None
        if problem := self._read_if_changed():
            raise InputError(f"{sites}: {problem}")

    def check(self, authorization: str, site: str | None, needed: Access) -> Access:
        """Return the access that an Authorization header gives. Raise a 401 or a 403 if more is needed."""
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise HTTPException(401, "send the token in the header `Authorization: Bearer TOKEN`")
        grant = (self._own if site is None else self._current_sites()).get(_hash(token.strip()))
        if grant is None or grant.site != site:
            raise HTTPException(401, "the token is wrong")
        if grant.access < needed:
            raise HTTPException(403, "this token only suggests tags and recommends items")
        return grant.access

    def _current_sites(self) -> Mapping[bytes, _Grant]:
        try:
            if problem := self._read_if_changed():
                _log.error("In the file of sites, %s. The lines without a fault still serve.", problem)
        except OSError:
            raise HTTPException(503, "the service cannot read its file of sites") from None
        return self._of_sites

    def _read_if_changed(self) -> str | None:
        """Read the file of sites if it has changed, and then return its faults."""
        if self._file is None:
            return None
        stat = self._file.stat()
        if (state := (stat.st_ino, stat.st_size, stat.st_ctime_ns)) == self._read_at:
            return None
        text = self._file.read_text("utf-8-sig", "replace")
        self._of_sites, problems = _grants_in(text, self._namespace, self._own)
        self._read_at = state
        return "; ".join(problems[:_MOST_FAULTS])


def _grants_in(text: str, own: str, taken: Mapping[bytes, _Grant]) -> tuple[dict[bytes, _Grant], list[str]]:
    """Return the grants in a file of sites, and its faults. A token with two meanings gets neither."""
    grants: dict[bytes, _Grant] = {}
    problems, ambiguous = [], set()
    for number, whole_line in enumerate(text.split("\n"), 1):
        if not (line := re.sub(r"(^|\s)#.*", "", whole_line).strip()):
            continue
        if not (match := _SITE.fullmatch(line)):
            problems.append(f"line {number} {_FORM}")
            continue
        site, *tokens = filter(None, match.groups())
        if site == own:
            problems.append(f"line {number} names the service's own namespace")
            continue
        for token, access in zip(map(_hash, tokens), (Access.OWNER, Access.SUGGEST), strict=False):
            if grants.setdefault(token, _Grant(site, access)) != (site, access) or token in taken:
                problems.append(f"line {number} has a token that is already in use")
                ambiguous.add(token)
    return {token: grant for token, grant in grants.items() if token not in ambiguous}, problems


def _hash(token: str) -> bytes:
    return sha256(token.encode()).digest()
