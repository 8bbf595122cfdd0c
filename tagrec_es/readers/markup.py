"""The small part of HTML and XML that exports need."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from html.entities import html5
from xml.etree import ElementTree

from tagrec_es.readers import limits
from tagrec_es.readers.encodings import undecodable
from tagrec_es.readers.files import File
from tagrec_es.readers.privacy_words import mentions_privacy, value_test
from tagrec_es.readers.records import FileError, keep_repeats

_REFERENCE = re.compile(r"&(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{1,32};)", re.ASCII)
_INLINE_TAG = re.compile(r"</?(?:a|b|i|s|em|strong|strike|del|code|kbd|su[bp]|span)\b[^<>]*+>", re.IGNORECASE)
_ANY_TAG = re.compile(r"</?[a-zA-Z!][^<>]*+>")
_NOT_PROSE = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_STYLE = re.compile(r"""<(i|b|em|su[bp]|sc|span)(?: (?:class|style)="[^"<>]*+")?>([^<]*+)</\1>""")
_START_TAG = re.compile(r"<([\w:-]++)")
_EMPTY_ELEMENT = re.compile(r"""<[\w-]++(?:[^"'>]++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(r'\s([\w-]++)="([^"]*+)"')
# XML forbids these characters, but dumps of what people typed have them.
_CONTROL = re.compile(r"&#x0?(?:[0-8BCEF]|1[\dA-F]);|&#xFFF[EF];|[\x00-\x08\x0b\x0c\x0e-\x1f]", re.IGNORECASE)


def unescape(text: str) -> str:
    """Resolve only the references that end in a semicolon, so that `&center=` in a link stays as it is."""
    return _REFERENCE.sub(lambda m: html.unescape(m[0]) if m[1][0] == "#" else html5.get(m[1], m[0]), text)


def text_of(body: str) -> str:
    """Return the words of well-formed HTML, on one line."""
    return " ".join(unescape(_ANY_TAG.sub(" ", _INLINE_TAG.sub("", _NOT_PROSE.sub(" ", body)))).split())


def without_styles(text: str) -> str:
    """Remove the few paired tags, such as italics, that bibliographies allow in otherwise plain text."""
    return _STYLE.sub(r"\2", _STYLE.sub(r"\2", text))


def parse_xml(element: str, encoding: str) -> ElementTree.Element | str:
    """Return one parsed element, or the reason why it cannot be parsed."""
    try:
        try:
            return ElementTree.fromstring(element)
        except ElementTree.ParseError:
            return ElementTree.fromstring(_CONTROL.sub(" ", element))
    except ElementTree.ParseError as error:
        return f"it is not valid XML ({str(error).partition(': line')[0]})"
    except UnicodeError:
        return undecodable(encoding)


def xml_rows(file: File, name: str) -> Iterator[tuple[int, dict[str, str], str]]:
    """Yield the line, the attributes and any fault of each element called `name`.

    Each element is parsed alone, so a broken one costs only itself, and no entity that the file declares
    is used. A broken element comes with those of its attributes that can still be made out. The elements
    inside it, and any around it that may hold a privacy mark, add fields with dotted names.
    """
    outer: dict[str, str] = {}
    row: list[tuple[str, str]] | None = None  # It is held until its child elements have been read.
    line, row_line, tag, element, fault = 0, 0, "", "", ""
    for line, tag in _tags(file):
        element = start[1] if (start := _START_TAG.match(tag)) else ""
        if row is not None and (element == name or tag.startswith(f"</{name}>")):
            yield row_line, keep_repeats(row), fault
            row = None
        if element == name:
            attributes, fault = _attributes(tag, file.encoding)
            row_line, row = line, [*outer.items(), *attributes.items()]
            if tag.rstrip().endswith("/>"):
                yield line, dict(row), fault
                row = None
        elif element and row is not None:
            row += _fields(tag, element, name).items()
        elif element and (
            mentions_privacy(tag) or any(value_test(key) for key, _ in _ATTRIBUTE.findall(tag))
        ):
            outer |= _fields(tag, element, name)
    cut = ""
    if not re.match(r"</\w+>|<!--", tag) or tag.startswith(f"</{name}>"):
        cut = "" if file.damage else file.cut_short(line, "the outer element is not closed").reason
    if row is not None:
        yield row_line, keep_repeats(row), fault or cut
    elif cut and not (fault and element == name):
        yield line, {}, cut


def _fields(tag: str, element: str, row_name: str) -> dict[str, str]:
    """Return the attributes and the text of an element around or inside a row, under dotted names."""
    fields = {f"{element}.{key}": value for key, value in _ATTRIBUTE.findall(tag)}
    text = tag.partition(">")[2].strip()
    if text or not fields:  # An element such as <private/> is a mark by itself.
        fields[f"{row_name}.{element}"] = text or "true"
    return fields


def _attributes(tag: str, encoding: str) -> tuple[dict[str, str], str]:
    """Return the attributes of a start tag, and why it is not valid if it is not."""
    element: ElementTree.Element | str = "it is not valid XML (the element is not closed)"
    if whole := _EMPTY_ELEMENT.match(tag):
        element = parse_xml(whole[0].removesuffix(">").removesuffix("/") + "/>", encoding)
    if isinstance(element, str):
        return {key: unescape(value) for key, value in _ATTRIBUTE.findall(tag)}, element
    return element.attrib, ""


def _tags(file: File) -> Iterator[tuple[int, str]]:
    """Yield the text cut before each `<`, which XML allows nowhere within a tag."""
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
        for start in starts:
            yield line, (tag := "".join(pieces))
            line += tag.count("\n")
            pieces, size = ["<", start], len(start)
    yield line, "".join(pieces)
