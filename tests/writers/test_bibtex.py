"""Keywords are written back to BibTeX in the file's own way."""

import pytest

from tagrec_es.writers import write_back
from tests.readers.helpers import SAMPLES
from tests.writers.helpers import retagged, rewritten, stream


@pytest.mark.parametrize(
    ("before", "tags", "after"),
    [
        ("keywords = {a, b}", ["a", "b", "c"], "keywords = {a, b, c}"),
        ("keywords = {a,b}", ["b", "c", "d"], "keywords = {c,b,d}"),
        ("keywords = {a; b}", ["a", "b", "c, d"], "keywords = {a; b; c, d}"),
        ("keywords = {a; c, d}", ["c, d"], "keywords = {{c, d}}"),
        ("keywords = {a}", ["a", "c, d", "e;f"], "keywords = {a, {c, d}, {e;f}}"),
        ("keywords = {a\nb}", ["a", "b", "c"], "keywords = {a\nb\nc}"),
        ("keywords = {a,\n  b, c}", ["a", "c"], "keywords = {a,\n  c}"),
        ('Keywords="a"', ["a", '6"'], r'Keywords="a, 6{\textquotedbl}"'),
        (
            "keywords = {}",
            ["C#", "R&D", "5%", r"\x{"],
            r"keywords = {C\#, R\&D, 5\%, {\textbackslash}x{\textbraceleft}}",
        ),
        ("keywords = {a, rank3}", [], "keywords = {rank3}"),
        ("keywords = {a, b}, mendeley-tags = {b}", ["a", "c"], "keywords = {a, c}, mendeley-tags = {}"),
        ("keywords = {a b}, interhash = {0}", ["a", "b", "c d"], "keywords = {a b c-d}, interhash = {0}"),
        ("keywords = shared", ["x", "y"], "keywords = shared # {, y}"),
        ("keywords = shared", ["xy"], "keywords = {xy}"),
        ('keywords = shared # ", a"', ["y", "a"], "keywords = {y, a}"),
    ],
)
def test_only_the_field_changes(before, tags, after):
    entry = (
        "%% keywords = {old}\n@string{shared = {x}}\n@misc\n{keywords,\n  %% a, b\n  title = {T},\n  %s\n}\n"
    )
    assert rewritten(entry % before, tags) == entry % after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("\n\ttitle = {T},\n}", "\n\ttitle = {T},\n\tkeywords = {a, b},\n}"),
        (
            "\n  Title     = {T},\n  Year      = 2020\n}",
            "\n  Title     = {T},\n  Keywords  = {a, b},\n  Year      = 2020\n}",
        ),
        ("title={T}}", "keywords={a, b},title={T}}"),
        ("\r\n title = {T} % why\r\n}", "\r\n keywords = {a, b},\r\n title = {T} % why\r\n}"),
    ],
)
def test_a_new_field_is_laid_out_as_the_others_are(before, after):
    assert rewritten(f"@misc{{k,{before}", ["a", "b"]) == f"@misc{{k,{after}"


def test_a_new_field_has_the_files_separator_and_spellings():
    other = r"@misc{b, title = {B}, keywords = {to_read; K{\"u}ste}}"
    result = rewritten("@misc{a, title = {A},}\n" + other, ["to_read", "Küste"])
    assert result == r"@misc{a, title = {A}, keywords = {to_read; K{\"u}ste},}" + "\n" + other


def test_a_letter_that_the_encoding_lacks_becomes_a_macro_or_is_reported():
    data = (SAMPLES / "jabref_cp1252.bib").read_bytes()
    assert rewritten(data, ["Küste", "Łódź"]) == data.replace(b"Sand", rb"{\L}{\'o}d{\'z}")
    result = write_back(stream(data), retagged(data, ["砂"]))
    assert (result.content, result.changed) == (data, 0)
    assert [notice.reason for notice in result.left_alone] == ["its new tags cannot be written in CP1252"]


def test_a_tag_that_would_not_read_back_costs_only_its_entry():
    data = "@misc{a, title = {A},}\n@misc{b, title = {B},}\n"
    posts = [retagged(data, ["rank3"])[0], retagged(data.partition("\n")[2], ["tea"])[0]]
    result = write_back(stream(data), posts)
    assert result.content.decode() == data.replace("{B},", "{B}, keywords = {tea},")
    assert (result.added, [notice.line for notice in result.left_alone]) == ({"tea": 1}, [1])
