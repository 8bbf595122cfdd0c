"""The little of HTML and XML that exports need."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from html.entities import html5
from xml.etree import ElementTree

from tagrec_es.readers import limits
from tagrec_es.readers.cleaning import undecodable
from tagrec_es.readers.files import File
from tagrec_es.readers.records import FileError, Rejected

_REFERENCE = re.compile(r"&(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{1,32};)", re.ASCII)
_INLINE_TAG = re.compile(r"</?(?:a|b|i|s|em|strong|strike|del|code|kbd|su[bp]|span)\b[^<>]*+>", re.IGNORECASE)
_ANY_TAG = re.compile(r"</?[a-zA-Z!][^<>]*+>")
_EMPTY_ELEMENT = re.compile(r"""<[\w-]++(?:[^"'>]++|"[^"]*+"|'[^']*+')*+>""")
# XML forbids these characters, but dumps of what people typed have them.
_CONTROL = re.compile(r"&#x0?(?:[0-8BCEF]|1[\dA-F]);|&#xFFF[EF];|[\x00-\x08\x0b\x0c\x0e-\x1f]", re.IGNORECASE)


def unescape(text: str) -> str:
    """Resolves only references that end in a semicolon, so that `&center=` in a link stays as it is."""
    return _REFERENCE.sub(lambda m: html.unescape(m[0]) if m[1][0] == "#" else html5.get(m[1], m[0]), text)


def text_of(body: str) -> str:
    """The words of well-formed HTML, on one line."""
    return " ".join(unescape(_ANY_TAG.sub(" ", _INLINE_TAG.sub("", body))).split())


def xml_rows(file: File, name: str) -> Iterator[tuple[int, dict[str, str]] | Rejected]:
    """The line and attributes of each element called `name`.

    Each is parsed alone, so a broken one costs only itself, and no entity that the file declares is used.
    """
    start = re.compile(rf"<{name}\s")
    last = ""
    for line, tag in _tags(file):
        last = tag
        if not start.match(tag):
            continue
        try:
            if not (element := _EMPTY_ELEMENT.match(tag)):
                raise ElementTree.ParseError("the element is not closed")
            yield line, _attributes(element[0].removesuffix(">").removesuffix("/") + "/>")
        except ElementTree.ParseError as error:
            last = "</"
            yield Rejected(file.name, line, f"it is not valid XML ({str(error).partition(': line')[0]})")
        except UnicodeError:
            yield Rejected(file.name, line, undecodable(file.encoding))
    if start.match(last) and not file.damage:
        yield Rejected(file.name, None, "the outer element is not closed, so the file may be cut short")


def _attributes(element: str) -> dict[str, str]:
    try:
        return ElementTree.fromstring(element).attrib
    except ElementTree.ParseError:
        return ElementTree.fromstring(_CONTROL.sub(" ", element)).attrib


def _tags(file: File) -> Iterator[tuple[int, str]]:
    """The text cut before each `<`, which XML allows nowhere within a tag."""
    line = 1
    pieces: list[str] = []
    size = 0
    for chunk in file.chunks():
        rest, *starts = chunk.split("<")
        pieces.append(rest)
        if (size := size + len(rest)) > limits.MAX_RECORD:
            raise FileError(
                file.name, line, f"an element is over the limit of {limits.MAX_RECORD:,} characters"
            )
        for each in starts:
            yield line, (tag := "".join(pieces))
            line += tag.count("\n")
            pieces, size = ["<", each], len(each)
    yield line, "".join(pieces)
