"""Convert between the LaTeX in bibliographies and plain text."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from tagrec_es import checks
from tagrec_es.errors import InputError
from tagrec_es.readers import limits
from tagrec_es.readers.encodings import can_encode
from tagrec_es.readers.tag_lists import KEYWORD_COMMA

# pylatexenc would drop these macros, or fill them in from the clock.
_MACROS = {
    "LaTeX": "LaTeX", "TeX": "TeX", "BibTeX": "BibTeX", "today": "", "slash": "/", "textbar": "|",
    "textless": "<", "textgreater": ">", "textbackslash": "\\", "textunderscore": "_", "textasciitilde": "~",
    "textasciicircum": "^", "textbraceleft": "{", "textbraceright": "}", "textquotesingle": "'",
    "textquotedbl": '"', "textdollar": "$", "cite": "", "citep": "", "citet": "", "ref": "",
}  # fmt: skip
_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”", "~": " ", "{": "", "}": ""}
_LIGATURE = re.compile("|".join(map(re.escape, _LIGATURES)))
# pylatexenc would discard the argument of these styles. Without the macro, it is a plain group.
_STYLE = re.compile(r"\\(?:text(?:tt|sf|up|md|normal)|[mhf]box|url|nolinkurl|href\{[^{}]*+\})(?![a-zA-Z])")
_LINK = re.compile(r"https?://[^\s{}]++")
_BARE = re.compile(r"\\.|([%&])", re.DOTALL)
_DOLLAR = re.compile(r"(?<!\\)\$")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_ESCAPES = {sign: rf"{{\{name}}}" for name, sign in _MACROS.items() if name[:4] == "text"}
_ESCAPES |= {sign: rf"\{sign}" for sign in "#%&_"}
_BETWEEN_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=[`!?])(?=`)")


def decode(latex: str) -> str:
    """Return LaTeX as text on one line. A bare `%` or `&` is a character, as people do not escape them."""
    if len(latex) > checks.MAX_TEXT:
        raise InputError(f"a field has {len(latex):,} characters; the limit is {checks.MAX_TEXT:,}")
    depths = accumulate({"{": 1, "}": -1}.get(mark, 0) for mark in _BRACE.findall(latex))
    if max(depths, default=0) > limits.MAX_NESTING:
        raise InputError(f"its braces are nested more than the limit of {limits.MAX_NESTING} levels deep")
    latex = _LINK.sub(_spelt_out, _STYLE.sub("", latex))
    if "\\" not in latex and "$" not in latex:
        return " ".join(_without_macros(latex).split())
    dollars = [match.end() for match in _DOLLAR.finditer(latex)]
    if len(dollars) % 2 or all(latex[end : end + 1].isdigit() for end in dollars):  # These are prices.
        latex = _DOLLAR.sub(r"\\$", latex)
    latex = _BARE.sub(lambda match: f"\\{match[1]}" if match[1] else match[0], latex)
    try:
        text = _converter().latex_to_text(latex)
    except Exception:  # It raises all kinds for a macro that lacks its arguments. The words are still good.
        text = _without_macros(re.sub(r"\\[a-zA-Z]*", "", latex))
    return " ".join(text.split())


def encode(text: str, encoding: str) -> str:
    """Return a text as LaTeX. A letter that the encoding lacks becomes a macro, if it has one."""
    latex = _BETWEEN_LIGATURE.sub("{}", "".join(_ESCAPES.get(sign, sign) for sign in text))
    if can_encode(latex, encoding):
        return latex
    from pylatexenc.latexencode import UnicodeToLatexEncoder

    options = {"replacement_latex_protection": "braces-all", "unknown_char_warning": False}
    return str(UnicodeToLatexEncoder(non_ascii_only=True, **options).unicode_to_latex(latex))


def split(latex: str, separators: str, *, quotes: bool = False) -> list[str]:
    """Split at the separators that are outside braces, and outside quotes if `quotes` count."""
    if not any(separator in latex for separator in separators):
        return [latex]
    marks = (mark for mark in outer_marks(latex, separators, quotes=quotes) if mark[1] in separators)
    cuts = (index for index, mark in marks if mark != "," or KEYWORD_COMMA.match(latex, index))
    return [latex[start + 1 : end] for start, end in pairwise([-1, *cuts, len(latex)])]


def outer_marks(latex: str, signs: str = "", *, quotes: bool) -> Iterator[tuple[int, str]]:
    """Yield the braces, quotes and `signs` after which no brace is open, nor any quote if `quotes` count."""
    depth, quoted = 0, False
    for match in re.finditer(rf'(?s)\\.|[{{}}"{re.escape(signs)}]', latex):
        mark = match[0]
        depth += (mark == "{") - (mark == "}")
        quoted ^= quotes and mark == '"' and depth == 0
        if depth == 0 and not quoted and len(mark) == 1:
            yield match.start(), mark


def literal(field: str) -> str:
    """Return a link or a DOI without the LaTeX escapes that some programs put in it."""
    field = re.sub(r"\\url\b", "", field).replace("\\~{}", "~")
    field = re.sub(r"\\(text[a-z]++) ?", lambda match: _MACROS.get(match[1], match[0]), field)
    return "".join(map(str.strip, re.sub(r"\\(?=[_%&#$~])|[{}]", "", field).splitlines()))


def _without_macros(latex: str) -> str:
    return _LIGATURE.sub(lambda match: _LIGATURES[match[0]], latex)


def _spelt_out(link: re.Match[str]) -> str:
    return re.sub(r"(?<!\\)~", r"{\\textasciitilde}", link[0]).replace("--", "-{}-")


@cache
def _converter() -> Any:
    from pylatexenc import latex2text

    logging.getLogger("pylatexenc").setLevel(logging.CRITICAL)
    context = latex2text.get_default_latex_context_db()
    macros = [latex2text.MacroTextSpec(name, text) for name, text in _MACROS.items()]
    context.add_context_category("bibliography", macros=macros, prepend=True)
    return latex2text.LatexNodes2Text(context, strict_latex_spaces="macros")
