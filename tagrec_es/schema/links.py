"""The forms of a link by which two links are recognised as one item, or as two items of one page.

Stored ids are hashes of these forms, so they must never change within a format. That is why no URL library
computes them: libraries follow the WHATWG URL standard, which changes. These rules are a frozen subset of it.
"""

from __future__ import annotations

import re
from functools import partial
from itertools import filterfalse
from string import punctuation
from stringprep import in_table_a1 as is_newer_than_unicode_3_2
from stringprep import in_table_b1 as is_invisible
from unicodedata import ucd_3_2_0
from urllib.parse import quote, unquote

from tagrec_es.normalization import normalize

_LINK = re.compile(
    r"(?P<scheme>[^:]*)://[/\\]*+(?:(?P<login>[^/\\?#]*)@)?"
    r"(?P<host>\[[0-9A-Fa-f:.]++\]|[^/\\?#:@\[]++)(?::(?:0*(?P<port>[0-9]{1,5}))?)?"
    r"(?P<path>[/\\][^?#]*+)?(?:\?(?P<query>[^#]*+))?(?:#(?P<fragment>.*+))?",
    re.DOTALL,
)
_ALREADY_CANONICAL = re.compile(r"https?://[a-z0-9.-]++(?:/(?!\.)[\w.~+,:=-]*+)++", re.ASCII)
"""Most links match this, and need no further work."""
_VALID_HOST = re.compile(r"\[.*\]|[^\x00-\x20#%/:<>?@\[\\\]^|\x7f\ufffd]+")
_CANONICAL_HOST = re.compile(r"https?://(?:[^/?#]*@)?(?:www\.)?([^/?#]+)")
_PARAMETERS = re.compile(r"([?#])((?<=\?)[^#]*+|[^?]*+)")
"""A link's query, its fragment, or the query within its fragment."""
_TRACKING = re.compile(
    r"(?:amp;)*(?:(?:utm|mtm|hsa)_[^=]*|(?:fb|g|d|y|ys|tw|tt)clid|msclkid|irclickid|[gw]braid|gclsrc"
    r"|gad_source|gad_campaignid|srsltid|_ga|_gl|igshid|igsh|mibextid|li_fat_id|rdt_cid|epik|ref_src"
    r"|mc_[ce]id|_hsenc|_hsmi|__hs(?:sc|tc|fp)|mkt_tok|vero_(?:id|conv)|oly_(?:anon|enc)_id|ck_subscriber_id"
    r"|pk_(?:campaign|kwd|source|medium)|wt\.mc_id|s_kwcid)(?:=.*)?",
    re.IGNORECASE | re.ASCII | re.DOTALL,
)
"""The parameters by which advertisers, social sites and newsletters tell who followed a link.

A link that was copied from a page's source has `&amp;` before them.
"""
_SHARE_ID_HOSTS = {"youtu.be", "youtube.com", "m.youtube.com", "music.youtube.com", "open.spotify.com"}
"""On these hosts, the parameter `si` tells who shared a link. Elsewhere it may mean anything."""
_MAX_LABEL = 63
_DEFAULT_PORTS = {"http": "80", "https": "443"}
_CONTROLS_AND_SPACE = "".join(map(chr, range(0x21)))


def _all_punctuation_but(encoded: str) -> str:
    return "".join(character for character in punctuation if character not in encoded)


# The punctuation that is not percent-encoded in each part of a link.
_SAFE_IN_LOGIN = _all_punctuation_but('"#<>?^`{}/;=@[\\]|')
_SAFE_IN_PATH = _all_punctuation_but('"#<>?^`{}')
_SAFE_IN_QUERY = _all_punctuation_but("\"#<>'")
_SAFE_IN_FRAGMENT = _all_punctuation_but('"<>`')


def is_link(item: str) -> bool:
    """Return whether an item starts as an http or https link does."""
    return item[:8].lower().startswith(("http://", "https://"))


def canonical_item(item: str) -> str:
    """Return the form by which items are compared.

    A link gets a lower-case scheme and host, loses a default port, dot segments and `utm_*` parameters,
    and has its unsafe characters percent-encoded. Only http and https links change, so a malformed link or
    any other item is returned as it is.
    """
    if not is_link(item) or _ALREADY_CANONICAL.fullmatch(item):
        return item
    parts = _LINK.fullmatch(
        item.rstrip(_CONTROLS_AND_SPACE).replace("\t", "").replace("\n", "").replace("\r", "")
    )
    if not parts or not _VALID_HOST.fullmatch(host := _host(parts["host"])):
        return item
    scheme, login, port, query, fragment = parts.group("scheme", "login", "port", "query", "fragment")
    link = f"{scheme.lower()}://"
    if login := (login or "").removesuffix(":"):
        link += f"{quote(login, _SAFE_IN_LOGIN)}@"
    link += host
    if port and port != _DEFAULT_PORTS[scheme.lower()]:
        link += f":{port}"
    link += quote(_path(parts["path"] or "/"), _SAFE_IN_PATH)
    if query is not None:
        kept = "&".join(pair for pair in query.split("&") if not pair.lower().startswith("utm_"))
        if kept or "utm_" not in item.lower():
            link += f"?{quote(kept, _SAFE_IN_QUERY)}"
    return link if fragment is None else f"{link}#{quote(fragment, _SAFE_IN_FRAGMENT)}"


def without_tracking(item: str) -> str:
    """Return a link without `utm_*` parameters and click ids, and otherwise as it is given."""
    if not (is_link(item) and ("?" in item or "#" in item)):
        return item
    return _PARAMETERS.sub(partial(_untracked, host_of(item.lower()) in _SHARE_ID_HOSTS), item)


def bare_item(canonical: str) -> str:
    """Return a canonical item without its click ids. Everybody's posts and reactions meet under this form."""
    return canonical if (bare := without_tracking(canonical)) == canonical else canonical_item(bare)


def listed_form(item: str) -> str:
    """Return the form in which an item is compared with a result's, which has no click id."""
    return canonical_item(without_tracking(item))


def page_of(canonical: str) -> str:
    """Return the page to which a canonical item leads, or the item itself if it is not a link.

    Links to one page may differ in http or https, `www.`, a trailing slash, click ids and the fragment. A
    fragment that starts with `/` or `!` is kept, because single-page sites name their pages that way.
    """
    if not canonical.startswith(("https://", "http://")):
        return canonical
    rest, _, fragment = without_tracking(canonical).partition("://")[2].partition("#")
    path, _, query = rest.removeprefix("www.").partition("?")
    page = f"https://{path.rstrip('/')}?{query}" if query else f"https://{path.rstrip('/')}"
    return f"{page}#{fragment}" if fragment.startswith(("/", "!")) and fragment.strip("/!") else page


def host_of(canonical: str) -> str:
    """Return the host of a canonical item without `www.`, or an empty string if the item is not a link."""
    match = _CANONICAL_HOST.match(canonical)
    return match[1][:255] if match else ""


def _untracked(has_share_id: bool, parameters: re.Match[str]) -> str:
    """Return a match of `_PARAMETERS` without those that track, and without its sign if none is left."""
    sign, pairs = parameters.groups()
    kept = [
        pair
        for pair in pairs.split("&")
        if not (_TRACKING.fullmatch(pair) or (has_share_id and pair.startswith(("si=", "amp;si="))))
    ]
    return sign + "&".join(kept) if kept else ""


def _host(host: str) -> str:
    """Return a host in lower-case ASCII. Python keeps Unicode 3.2's tables frozen for this purpose."""
    host = unquote(host)
    if host.isascii():
        return host.lower()
    visible = normalize("NFKC", "".join(filterfalse(is_invisible, host)), ucd_3_2_0.normalize)
    folded = "".join(letter if is_newer_than_unicode_3_2(letter) else letter.lower() for letter in visible)
    return ".".join(map(_ascii_label, folded.replace("。", ".").split(".")))


def _ascii_label(label: str) -> str:
    if label.isascii() or "\ufffd" in label or len(label) > _MAX_LABEL:
        return label
    return f"xn--{label.encode('punycode').decode()}"


def _path(path: str) -> str:
    """Return a path with forward slashes and without `.` and `..` segments."""
    path = path.replace("\\", "/")
    if "/." not in path and "/%2" not in path:
        return path
    kept: list[str] = []
    for segment in path[1:].split("/"):
        dots = segment.lower().replace("%2e", ".")
        if dots == "..":
            del kept[-1:]
        elif dots != ".":
            kept.append(segment)
    if dots in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept)
