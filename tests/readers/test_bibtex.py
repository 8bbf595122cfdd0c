import pytest

from tests.readers.helpers import NOON, one, posts, read, rejections


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"Stra\ss e \c{c}a \v{S}koda {\l}\o{} \"{\i}", "Straße ça Škoda łø ï"),
        (r"50% off & {M}ore \emph{now}", "50% off & More now"),
        (r"\texttt{grep} \mbox{in} {\LaTeX} \mkbibemph{3}", "grep in LaTeX 3"),
        (r"The $\alpha$-helix, $k$-means", "The α-helix, k-means"),
        (r"From $5 to $6", "From $5 to $6"),
        ("A~B --- ``{C}''\n   1--2", "A B — “C” 1–2"),
        (
            r"See \url{http://a.example/~b--c%20d} or \href{http://e.example}{this}",
            "See http://a.example/~b--c%20d or this",
        ),
        (r"x \input{secrets} \today", "x"),
    ],
)
def test_latex_is_decoded(latex, text):
    post = one(f"@misc{{a, title = {{{latex}}}, abstract = {{{latex}}}}}")
    assert post.title == post.text == text


@pytest.mark.parametrize(
    ("item", "citations"),
    [
        (
            "https://doi.org/10.1234/a_b",
            [
                r"doi = {10.1234/A\_B}, url = {http://a.example}",
                "DOI = {doi:10.1234/a_b}",
                "doi = {https://doi.org/10.1234/a_b}",
                "url = {http://dx.doi.org/10.1234%2Fa_b}",
            ],
        ),
        (
            "http://a.example/~b_c",
            [
                r"url = {http://a.example/\~{}b\_c}",
                r"howpublished = {\url{http://a.example/~b_c}}",
                "doi = {}, url = {http://a.example/\n  ~b_c}",
            ],
        ),
        (
            "work:dunen-a-c++-survey:2011",
            [
                r"title = {D{\"u}nen: a {C++} Survey}, year = 2011",
                "title = {Dünen -- A C++ survey.}, year = {2011}",
                "title = {Dünen}, subtitle = {A C++ Survey}, date = {2011-03}, url = {file:///a.pdf}",
            ],
        ),
    ],
)
def test_one_work_is_one_item(item, citations):
    assert {one(f"@misc{{k{number}, {citation}}}").item for number, citation in enumerate(citations)} == {
        item
    }


def test_different_works_stay_apart():
    works = [("C", 2000), ("C#", 2000), ("C", 2001), ("苔", 2000), ("庭", 2000), ("कि", 2000), ("की", 2000)]
    assert (
        len(posts("".join(f"@misc{{k, title = {{{title}}}, year = {year}}}\n" for title, year in works))) == 7
    )


def test_strings_and_comments_are_understood():
    post = one(
        'Exported today\n@String{Oat = "Oat"}\n@string{oats = oat # {s}}\n'
        '@preamble{"x"}\n@set{s, entryset = {a}}\n'
        "% @misc{old,\n%   title = {Gone}\n% }\n"
        '@Article\n(a,\n  % checked, twice\n  TITLE = OATS # " and {"}rye{"} \\#1, #2", % why\n'
        "  abstract = {Up 5\n  % in all},\n)\n"
    )
    assert (post.title, post.text) == ('Oats and "rye" #1, #2', "Up 5 % in all")


@pytest.mark.parametrize(
    ("fields", "tags"),
    [
        ("keywords = {green tea}", ("green tea",)),
        ("keywords = {1,4-dioxane, 2019,2020}", ("1,4-dioxane", "2019", "2020")),
        ("keywords = {a; b\n   c, {d, e},}", ("a", "b c", "d, e")),
        ("keywords = {a}, keywords = {b}, mendeley-tags = {B,c}", ("a", "b", "c")),
        ("keywords = {read, rank3, x}, ranking = {rank3}", ("read", "x")),
        ("keywords = {2, x}, priority = {2}", ("2", "x")),
        ("keywords = {analysis, imported web}, interhash = {0}", ("analysis", "imported", "web")),
        ("keywords = {web mining, graphs}, interhash = {0}", ("web mining", "graphs")),
    ],
)
def test_keywords_are_split_as_their_producer_meant(fields, tags):
    assert one(f"@misc{{a, title = {{T}}, {fields}}}").tags == tags


@pytest.mark.parametrize(
    ("fields", "time"),
    [
        ("date-added = {2020-09-13 14:26:40 +0200}", NOON),
        ("posted-at = {2020-09-13 12:26:40}", NOON),
        ("creationdate = {2020-09-13T12:26:40}, timestamp = {2021.01.01}", NOON),
        ("date = {2020-09-13}, urldate = {2020-09-13}, year = 2020", None),
        ("timestamp = {Sun, 13 Sep 2020 12:26:40 +0200}, bibsource = {dblp}", None),
    ],
)
def test_the_time_is_when_it_was_saved(fields, time):
    assert one(f"@misc{{a, title = {{T}}, {fields}}}").time == time


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ("@misc{b, title = {B}\n year = {2000}}", "a comma is missing"),
        ('@misc{b, title = "B}', "not closed"),
        ("@misc{b, author = {Nobody}}", "no DOI, link or title"),
        pytest.param("@misc{b, title = " + "{" * 5000 + "\\x" + "}" * 5001, "100 levels", id="deep"),
    ],
)
def test_a_bad_entry_costs_only_itself(entry, reason, capsys):
    got, reading = read(f"@misc{{a, title = {{A}}}}\n\n{entry}\n@misc{{c, title = {{C}}}}\n")
    assert [post.title for post in got] == ["A", "C"]
    assert [(line, reason in text) for line, text in rejections(reading)] == [(3, True)]
    assert capsys.readouterr().err == ""


def test_strings_cannot_grow_without_end():
    _, reading = read("@string{a = {xxxx}}\n" + "@string{a = a # a}\n" * 20 + "@misc{b, title = {B}}")
    assert "over the limit" in reading.rejected[0].reason


def test_keyword_lines_bare_links_and_escaped_dois_are_read():
    post = one("@misc{a, title = {A}, url = {www.a.example/p}, keywords = {Mice\nCell Line}}")
    assert (post.item, post.tags) == ("https://www.a.example/p", ("Mice", "Cell Line"))
    assert one(r"@misc{a, doi = {10.1234/a{\textless}b\textunderscore c}}").item.endswith("/a%3Cb_c")


def test_an_ambiguous_date_costs_only_that_date():
    got, reading = read("@misc{a, title = {A}, timestamp = {01.02.2012}}\n@misc{b, title = {B}}")
    assert [(post.title, post.time) for post in got] == [("A", None), ("B", None)]
    assert "--date-order" in reading.warnings[0].reason


def test_ris_has_wrapped_lines_and_says_when_it_is_cut():
    got, reading = read(
        "Provider: A publisher\n\nTY  - JOUR\nT1  - Reed\n  beds\nPY  - 2016///\nAB  - p<a and x>y\n"
        "KW  - Cells, Cultured\nMice\nKW  - a; b\nER  -\nTY  - BOOK\nTI  - Cut\n"
    )
    assert [(post.item, post.tags, post.text) for post in got] == [
        ("work:reed-beds:2016", ("Cells, Cultured", "Mice", "a", "b"), "p<a and x>y")
    ]
    assert rejections(reading) == [(12, "the last record has no ER line, so the file may be cut short")]
