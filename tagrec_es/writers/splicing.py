"""Change the tags in a file's spans, and keep every other byte."""

from __future__ import annotations

import codecs
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from tagrec_es.errors import InputError
from tagrec_es.readers.encodings import codec_name, encoding_name
from tagrec_es.readers.spans import TagSpan, Written

_LINE_END = re.compile(r"\r\n?|\n")


class Edit(NamedTuple):
    """New text for a span of `File.text()`. `item` is that of the span's record."""

    start: int
    end: int
    text: str
    item: str


def relisted(span: TagSpan, gone: Sequence[Written], new: Sequence[str]) -> str:
    """Return what replaces a span when it loses some tags and gains others, which first take their places."""
    blanks = [written for written in span.tags if not written.tag.strip()]
    swaps = dict(zip([*gone, *blanks], new, strict=False))
    last = new[len(swaps) :]
    text = _appended(span, [span.quote(tag) for tag in last]) if last else span.text
    left = list(last)
    for index, written in reversed(list(enumerate(span.tags))):  # The earlier positions stay true.
        before, after = text[: written.start], text[written.end :]
        if written in swaps:
            text = before + " " * (written.start == written.end) + span.quote(swaps[written]) + after
        elif written not in gone:
            pass
        elif span.has_comments:
            text = _joined_around_comments(before, after)
        elif left:
            text = before + after[span.tags[index + 1].start - written.end :]
        else:
            text = text[: span.tags[index - 1].end] + after if index else ""
        if written in swaps or written not in gone:
            left.insert(0, swaps.get(written, written.tag))
    return span.enclose(text, left)


def _appended(span: TagSpan, quoted: Sequence[str]) -> str:
    text, listed = span.text, span.separator.join(quoted)
    if not span.tags:
        return listed + (text if text.strip() else "")
    end = span.tags[-1].end
    comma, line_end, indent = span.separator.partition("\n")
    if line_end and span.has_comments and (rest := re.match(r"[ \t]*(,?)[ \t]*#.*", text[end:])):
        # The comment stays with its tag.
        line = text[:end] + ("" if rest[1] else comma) + rest[0]
        return f"{line}\n{indent}{listed}{rest[1]}{text[end + rest.end() :]}"
    return text[:end] + span.separator + listed + text[end:]


def _joined_around_comments(before: str, after: str) -> str:
    """Join what was around a tag, without its dash and comma, and without its line if that is blank."""
    before, is_dashed = re.subn(r"(?<!\S)-\s+\Z", "", before)
    after = re.sub(r"\A\s*,[ \t]*|\A[ \t]+", "", after)
    if after[:1] in ("\n", ""):
        return before.rstrip(" \t").removesuffix("\n" if after or is_dashed else "") + after
    return before + " " * (after[0] == "#" and not before[-1:].isspace()) + after


def spliced(content: bytes, encoding: str, edits: Sequence[Edit]) -> bytes:
    """Return a file's bytes with some edits, given in order. A new line ends as its neighbour does.

    Only the new text is encoded, because some encodings have two codes for one character.

    Raises:
        InputError: The encoding cannot hold an edit.
    """
    codec = _codec(content, encoding)
    raw = content.decode(codec, "surrogateescape")
    marks = len(raw) - len(raw.lstrip("\ufeff"))
    # `File.text()` has no byte-order mark, and one character where the file has a CR and an LF.
    pairs = [pair.start() - marks - count for count, pair in enumerate(re.finditer("\r\n", raw))]
    pieces: list[bytes] = []
    texts: list[str] = []
    done = done_bytes = 0
    for edit in edits:
        start, end = (marks + position + bisect_left(pairs, position) for position in (edit.start, edit.end))
        text = edit.text
        if "\n" in text:
            line_end = _LINE_END.search(raw, start) or _LINE_END.search(raw)
            text = text.replace("\n", line_end[0] if line_end else "\n")
        kept, lost = (
            len(part.encode(codec, "surrogateescape")) for part in (raw[done:start], raw[start:end])
        )
        pieces += content[done_bytes : done_bytes + kept], text.encode(codec, "replace")
        texts += raw[done:start], text
        done, done_bytes = end, done_bytes + kept + lost
    result = b"".join([*pieces, content[done_bytes:]])
    if result.decode(codec, "surrogateescape") != "".join([*texts, raw[done:]]):
        raise InputError(f"its new tags cannot be written in {encoding_name(encoding)}")
    return result


def _codec(content: bytes, encoding: str) -> str:
    """Return the name of a codec that neither adds nor drops a byte-order mark."""
    name = codec_name(encoding).removesuffix("_sig")
    if name in ("utf_16", "utf_32"):
        return f"{name}_le" if content.startswith(codecs.BOM_UTF16_LE) else f"{name}_be"
    return name


def hunks(text: str, edits: Sequence[Edit]) -> Iterator[str]:
    """Yield the lines of a unified diff without context. `difflib` takes minutes on a large export."""
    groups: list[tuple[int, list[Edit]]] = []  # Each has the edits that share lines, and where those end.
    for edit in edits:
        shared = groups.pop()[1] if groups and edit.start <= groups[-1][0] else []
        shared.append(edit)
        groups.append((end if (end := text.find("\n", edit.end)) >= 0 else len(text), shared))
    line, counted, growth = 1, 0, 0
    for end, shared in groups:
        start = done = text.rfind("\n", 0, shared[0].start) + 1
        pieces: list[str] = []
        for edit in shared:
            pieces += text[done : edit.start], edit.text
            done = edit.end
        old, new = text[start:end].split("\n"), "".join([*pieces, text[done:end]]).split("\n")
        same = _shared(old, new)
        old, new = old[same:], new[same:]
        tail = _shared(old[::-1], new[::-1])
        old, new = old[: len(old) - tail], new[: len(new) - tail]
        line, counted = line + text.count("\n", counted, start), start
        first = line + same
        lines = f"-{first - (not old)},{len(old)} +{first + growth - (not new)},{len(new)}"
        yield f"@@ {lines} @@ {shared[0].item}"
        yield from (f"-{gone}" for gone in old)
        yield from (f"+{added}" for added in new)
        growth += len(new) - len(old)


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """Return how many lines two texts begin with alike."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
