"""The sites that a link belongs to. They are stored, so changing them changes the storage format."""

from __future__ import annotations

import re

from tagrec_es.schema.links import host_of

_FOLDERS = re.compile(r"https?://[^/]*+((?:/(?![0-9]+/)[^/?#]{1,64}(?=/[^?#])){1,2})")
"""Matches the first two parts of a path.

A number is a date or an id, and the last part is the page itself.
"""
_NATIONAL_SUFFIX = re.compile(r"(ac|co|com|edu|go|gov|ne|net|or|org)\.[a-z]{2}")


def sites_of(canonical: str) -> tuple[str, ...]:
    """Return the sites of a canonical item, widest first. An item that is not a link has none.

    For https://m.forum.example.org/r/jazz/9 they are example.org, forum.example.org, the host itself, and the
    host with /r and with /r/jazz.
    """
    if not (host := host_of(canonical)):
        return ()
    sites = [host]
    if host.count(".") > 1 and host[-1].isalpha():
        labels = host.split(".")
        domains = (".".join(labels[-size:]) for size in (2, 3) if size < len(labels))
        sites[:0] = (domain for domain in domains if not _NATIONAL_SUFFIX.fullmatch(domain))
    if path := _FOLDERS.match(canonical):
        for folder in path[1].split("/")[1:]:
            sites.append(f"{sites[-1]}/{folder}")
    return tuple(sites)
