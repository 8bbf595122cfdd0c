"""Lists of tags as other programs write them."""

import io
from pathlib import Path

import pytest

from tagrec_es import InputError, Recommender, Tag
from tagrec_es.readers import skos, thesaurus
from tagrec_es.readers.vocabulary import read_vocabulary
from tagrec_es.settings import LANGUAGES
from tagrec_es.vocabulary import Vocabulary
from tests.cli.test_tags import command

LISTS = Path(__file__).parent / "lists"
BEES = Tag("beekeeping", aliases=["apiculture"])
PREFIXES = """# A thesaurus
@prefix : <http://example.org/> . @prefix s: <http://www.w3.org/2004/02/skos/core#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
"""
THESAURUS = f"""{PREFIXES}
:scheme a s:ConceptScheme; s:prefLabel "Farming"@en .
:1 a s:Concept; s:prefLabel "bees"@en, "Bienen"@de, "蜂"@ja; s:altLabel "honeybees"@en-GB, "Immen"@de;
   s:hiddenLabel "beees"@en; s:scopeNote "Not wasps"@en, "Keine Wespen"@de; s:definition "Insects"@en .
:2 a s:Concept; s:prefLabel "skeps"@en; owl:deprecated true .
:3 a s:Concept; xl:prefLabel [ xl:literalForm "hives"@en ] .
"""
RDF_XML = (LISTS / "vocab_skos_rdfxml.rdf").read_text()


def read(content, **options):
    """Return the tags, which must be fit to save, and the warnings."""
    notices, data = [], content if isinstance(content, bytes) else content.encode()
    tags = read_vocabulary(io.BytesIO(data), on_warning=notices.append, **options)
    Vocabulary(tags)
    return tags, [notice.reason for notice in notices]


@pytest.mark.parametrize(
    ("name", "options", "tags"),
    [
        ("skos_rdfxml.rdf", {}, [BEES, "orchards"]),
        ("skos.ttl", {}, [BEES]),
        ("discourse_groups.csv", {"columns": {"tag": "1"}}, ["welcome", "how-to", "linux", "windows"]),
        ("uri_and_label.tsv", {}, ["beekeeping", "orchards"]),
        ("label_per_language.csv", {"language": "finnish"}, ["mehiläishoito", "hedelmätarhat"]),
        ("stackexchange_Tags.xml", {}, ["glazes", "kilns"]),
        ("synonym_pairs.csv", {}, [Tag("bicycle", "", ["push-bike", "cycle"]), Tag("tyre", "", ["tire"])]),
        ("headerless_table.csv", {"columns": {"tag": "1"}}, ["easel", "palette"]),
    ],
)
def test_a_list_from_another_program_is_read(name, options, tags):
    expected = [Tag(tag) if isinstance(tag, str) else tag for tag in tags]
    assert read_vocabulary(LISTS / f"vocab_{name}", **options) == expected


@pytest.mark.parametrize("name", ["discourse_groups.csv", "headerless_table.csv"])
def test_a_table_without_a_header_needs_its_column_named(name):
    with pytest.raises(InputError, match="--column tag=NAME, or by its number"):
        read_vocabulary(LISTS / f"vocab_{name}")


def test_columns_can_be_named():
    columns = {"tag": "Wort", "aliases": "Auch"}
    assert read("Auch;Wort\nRad;Fahrrad\n", columns=columns) == ([Tag("Fahrrad", "", ["Rad"])], [])
    assert read("Wort\nRad\n", columns={"tag": "Wort"}) == ([Tag("Rad")], [])
    assert read("a,1\nb,2\n", columns={"tag": "1"}) == ([Tag("a"), Tag("b")], [])
    with pytest.raises(InputError, match="no column 'Wort' among 'tag', 'x'"):
        read("tag,x\na,b\n", columns={"tag": "Wort"})


def test_a_thesaurus_is_read_in_one_language():
    assert read(THESAURUS) == ([Tag("bees", "Insects", ["honeybees", "beees"]), Tag("hives")], [])
    tags, [warning] = read(THESAURUS, language="german")
    assert tags == [Tag("Bienen", "Keine Wespen", ["Immen"])]
    assert "'http://example.org/3' is left out" in warning
    assert read(THESAURUS, language="ja")[0] == [Tag("蜂")]
    with pytest.raises(InputError, match="--language with one of de, en, ja"):
        read(THESAURUS, language="none")


def test_every_language_of_a_store_has_a_code():
    assert set(LANGUAGES) - set(thesaurus.CODES) == {"none"}


def test_annifs_other_languages_are_aliases_and_its_rows_may_lack_a_label():
    table = 'uri,notation,label_en,label_fi\nu:1,,"bees, wild",mehiläiset\nu:2,,,\n'
    assert read(table, language="finnish")[0] == [Tag("mehiläiset", "", ["bees, wild"])]
    assert read("<u:1>\tbees, wild\n<u:2>\t\n<u:3>\thives\t59.1\n")[0] == [Tag("bees, wild"), Tag("hives")]


def test_rdf_xml_may_declare_its_encoding_and_abbreviations():
    start = (
        '<?xml version="1.0" encoding="ISO-8859-1"?>\n<!DOCTYPE rdf:RDF [<!ENTITY v "http://v.example/">]>'
    )
    text = start + RDF_XML.replace("http://example.org/v/", "&v;").replace("orchards", "Gärten")
    assert read(text.encode("latin-1")) == ([BEES, Tag("Gärten")], [])


def test_no_other_file_is_opened(tmp_path):
    (other := tmp_path / "other.dtd").write_text("This would not parse.")
    assert read(f'<!DOCTYPE rdf:RDF SYSTEM "{other.as_uri()}">{RDF_XML}')[0] == [BEES, Tag("orchards")]
    start = f'<!DOCTYPE rdf:RDF [<!ENTITY x SYSTEM "{other.as_uri()}">]>'
    with pytest.raises(InputError, match="external or nested entity"):
        read(start + RDF_XML.replace("orchards", "&x;"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (RDF_XML[:-30], "not valid RDF/XML"),
        (THESAURUS[:-12], "not valid Turtle"),
        (f"{PREFIXES}:a a owl:Class .", "no skos:Concept"),
        ('<tags>\n<row TagName="kilns" />\n', "cut short"),
    ],
    ids=range(4),
)
def test_a_broken_thesaurus_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(skos, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .*rdflib"):
        read(THESAURUS)


def test_names_that_clash_are_reported_and_cost_only_themselves():
    tags, warnings = read(
        f"""{PREFIXES}
        :1 a s:Concept; s:prefLabel "Mercury"; s:altLabel "Hermes", "planet" .
        :2 a s:Concept; s:prefLabel "mercury"; s:altLabel "quicksilver", "metal"; s:definition "Hg" .
        :3 a s:Concept; s:prefLabel "Venus"; s:altLabel "planet" .
        :4 a s:Concept; s:prefLabel "metal" ."""
    )
    assert tags == [Tag("Mercury", "Hg", ["Hermes", "quicksilver"]), Tag("Venus"), Tag("metal")]
    assert warnings == [
        "'mercury' is listed again, and is joined with the first 'Mercury'",
        "the alias 'planet' of 'Mercury' is left out, since it names several tags",
        "the alias 'metal' of 'Mercury' is left out, since it is a tag itself",
        "the alias 'planet' of 'Venus' is left out, since it names several tags",
    ]


def test_a_tag_past_its_limits_is_cut_and_reported():
    aliases = [f"a{number}" for number in range(150)]
    tags, warnings = read(f"tag,description,aliases\nbig,{'x' * 2001},{'|'.join(aliases)}\nsmall,,\n")
    assert tags == [Tag("big", "x" * 2000, aliases[:100]), Tag("small")]
    assert warnings == [
        "'big' has 150 aliases, and keeps the first 100",
        "the description of 'big' is cut to 2,000 characters",
    ]


def test_the_command_follows_the_stores_language_and_keeps_the_list_if_it_must_ask(tmp_path):
    def load(path, *options):
        result = command("vocabulary", str(path), *options, TAGREC_STORE=str(tmp_path / "tags.db"))
        with Recommender(tmp_path / "tags.db") as rec:
            return result.exit_code, [tag.name for tag in rec.vocabulary()]

    (path := tmp_path / "farming.ttl").write_text(THESAURUS, encoding="utf-8")
    assert load(path, "--set", "language=german") == (0, ["Bienen"])
    assert load(path, "--language", "ja") == (0, ["蜂"])
    assert load(path) == (0, ["Bienen"])
    assert load(LISTS / "vocab_headerless_table.csv") == (1, ["Bienen"])
    assert load(LISTS / "vocab_headerless_table.csv", "--column", "tag=1") == (0, ["easel", "palette"])


@pytest.mark.parametrize(
    ("table", "aliases"),
    [
        ('Id,SourceTagName,TargetTagName\n1,"Doe, John",john-doe\n', ("Doe, John",)),
        ('tag,alias\ndioxane,"1,4-dioxane"\n', ("1,4-dioxane",)),
        ("tag,alias\ntea,cha;chai\n", ("cha", "chai")),
        ("tag,aliases\n料理,クッキング、調理\n", ("クッキング", "調理")),
    ],
)
def test_aliases_are_split_as_their_column_means_them(table, aliases):
    assert [tag.aliases for tag in read(table)[0]] == [aliases]


def test_a_regional_language_falls_back_to_its_base():
    tags, _ = read(THESAURUS, language="de-DE")
    assert [(tag.name, tag.aliases) for tag in tags] == [("Bienen", ("Immen",))]
    assert [tag.name for tag in read(THESAURUS, language="en-GB")[0]] == ["bees", "hives"]


def test_a_concept_is_known_by_its_broader_one_and_may_be_a_deprecated_class():
    more = """:4 s:prefLabel "queens"@en; s:broader :1 .
        :5 a s:Concept, owl:DeprecatedClass; s:prefLabel "old" ."""
    assert [tag.name for tag in read(THESAURUS + more)[0]] == ["bees", "hives", "queens"]
