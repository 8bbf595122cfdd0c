"""The bearer tokens, and what each of them may do."""

from __future__ import annotations

import re
from enum import IntEnum
from hashlib import sha256
from hmac import compare_digest

from starlette.exceptions import HTTPException

from tagrec_es.errors import InputError

_SENDABLE = re.compile(r"[!-~]{1,4096}")


class Access(IntEnum):
    """What a route needs, or a token gives. Each level includes the ones before it."""

    ANYONE = 0
    SUGGEST = 1
    OWNER = 2


class Tokens:
    """The owner's token, and optionally one that only suggests and recommends.

    Only their hashes are kept. These have one length, so the time of a comparison does not even tell that.
    """

    def __init__(self, owner: str, suggest: str | None = None) -> None:
        if owner == suggest:
            raise InputError("TAGREC_SUGGEST_TOKEN must differ from TAGREC_TOKEN")
        self._hashes: dict[Access, bytes] = {}
        for access, token in ((Access.OWNER, owner), (Access.SUGGEST, suggest)):
            if token is None:
                continue
            if not _SENDABLE.fullmatch(token):
                raise InputError("a token must be up to 4,096 ASCII letters, digits and signs, with no space")
            self._hashes[access] = sha256(token.encode()).digest()

    def check(self, authorization: str, needed: Access) -> Access:
        """Return the access that an Authorization header gives. Raise a 401 or a 403 if more is needed."""
        if needed is Access.ANYONE:
            return needed
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise HTTPException(401, "send the token in the header `Authorization: Bearer TOKEN`")
        sent = sha256(token.strip().encode()).digest()
        given = [access for access, known in self._hashes.items() if compare_digest(sent, known)]
        if not given:
            raise HTTPException(401, "the token is wrong")
        if given[0] < needed:
            raise HTTPException(403, "this token only suggests tags and recommends items")
        return given[0]
