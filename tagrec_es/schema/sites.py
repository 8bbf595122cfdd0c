"""The sites that a link belongs to: its host, the domains above that, and the first folders of its path."""

from __future__ import annotations

import re

from tagrec_es.schema.ids import short_hash
from tagrec_es.schema.links import host_of

_MIRROR = re.compile(r"(?:m|mobile|amp|old|www[0-9])\.(?=[^.]{4,}\.|.+\..+\.)")
"""Matches the first part of a host if it only names a version of the site. In amp.com.au it is the name."""
_FOLDERS = re.compile(r"https?://[^/]*+((?:/(?![0-9]+/)[^/?#]{1,64}(?=/[^?#])){1,2})")
"""Matches the first two parts of a path.

A number is a date or an id, and the last part is the page itself.
"""

_NATIONAL_SUFFIX = re.compile(r"(?:ac|co|com|edu|go|gov|ne|net|or|org)\.[a-z]{2}")
# The Public Suffix List would not do here, because it lacks most of the large blog hosts.
_SHARED_HOST = re.compile(
    r"blogspot\.[a-z.]+"
    r"|(?:github|gitlab|itch|readthedocs|ghost|gitbook)\.io|(?:pages|bearblog|hashnode|workers|fly)\.dev"
    r"|(?:netlify|vercel|web)\.app|(?:neocities|dreamwidth)\.org|sourceforge\.net|codeberg\.page|micro\.blog"
    r"|(?:wordpress|substack|medium|tumblr|livejournal|typepad|bandcamp|herokuapp|appspot|wixsite|weebly"
    r"|squarespace|beehiiv|fandom|hatenablog|stackexchange|amazonaws)\.com"
)


def sites_of(canonical: str) -> tuple[str, ...]:
    """Return the sites of a canonical item, widest first. An item that is not a link has none.

    For https://eu.forum.example.org/r/jazz/9 they are example.org, forum.example.org, the host itself, and
    the host with /r and with /r/jazz. They are stored, so changing them changes the storage format.
    """
    if not (host := host_of(canonical)):
        return ()
    if mirror := _MIRROR.match(host):
        host = host[mirror.end() :]
    sites = [host]
    if host.count(".") > 1 and host[-1].isalpha():
        labels = host.split(".")
        sites[:0] = (".".join(labels[-size:]) for size in (2, 3) if size < len(labels))
    if path := _FOLDERS.match(canonical):
        for folder in path[1].split("/")[1:]:
            sites.append(f"{sites[-1]}/{folder}")
    return tuple(sites)


def site_hash(site: str) -> int:
    """Return the hash under which the posts of a site are listed. It is never that of an item."""
    return short_hash(f"\0site {site}")


def sites_to_search(canonical: str) -> tuple[str, ...]:
    """Return an item's sites without the domains that unrelated people share, such as github.io."""
    host = host_of(canonical)

    def is_shared(site: str) -> bool:
        return bool(_SHARED_HOST.fullmatch(site) or (site != host and _NATIONAL_SUFFIX.fullmatch(site)))

    return tuple(site for site in sites_of(canonical) if not is_shared(site))
