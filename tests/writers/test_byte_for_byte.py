"""With nothing changed the output is the input, and with any tags it differs in nothing but those."""

import tomllib
from dataclasses import replace
from html.parser import HTMLParser

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tagrec_es.readers import read_posts
from tagrec_es.readers.cleaning import trimmed
from tagrec_es.writers import write_back
from tests.readers.helpers import SAMPLES, ignore, read
from tests.readers.test_samples import OPTIONS, text_of
from tests.writers.helpers import stream

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)

TROUBLE = [
    *"=+-@'\",;|<>&#[]{}\\ \t\n\x1b\x85\u2028.:*!%$~^_`?、",
    "苔", "😀", "ü", "no", "1984", "&amp;", "---", "+++",
]  # fmt: skip
any_tags = st.lists(st.lists(st.sampled_from(TROUBLE), max_size=4).map("".join).map(trimmed), max_size=4)
savings = st.tuples(
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]), st.sampled_from(["\n", "\r\n", "\r"])
)


def saved(text, saving):
    return text.replace("\r", "").replace("\n", saving[1]).encode(saving[0])


def named(name, data):
    source = stream(data)
    source.name = name
    return source


@pytest.mark.parametrize(
    "name", sorted(path.name for path in SAMPLES.glob("*") if path.suffix in (".bib", ".html"))
)
@settings(seeded, max_examples=5)
@given(saving=st.none() | savings, replacing=st.booleans())
def test_with_nothing_changed_the_output_is_the_input(name, saving, replacing):
    data = saved(text_of(name), saving) if saving else (SAMPLES / name).read_bytes()
    options = OPTIONS.get(name, {})
    result = write_back(stream(data), read(data, **options)[0], replace=replacing, **options)
    assert (result.content, result.changed, list(result.diff())) == (data, 0, [])


def html_tags(text):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda _, attributes: found.extend(dict(attributes).get("tags", "").split(","))
    parser.feed(text)
    return list(filter(None, found))


def yaml_tags(text):
    return yaml.safe_load(text.split("---\n", 1)[1].rsplit("\n---\n", 1)[0])["tags"]


def toml_tags(text):
    return tomllib.loads(text.split("+++\n", 1)[1].rsplit("\n+++\n", 1)[0])["tags"]


@pytest.mark.parametrize(
    ("name", "start", "listed", "end", "oracle"),
    [
        ("a.html", '<DL>\n<DT><A HREF="http://a.example/?b&c" TAGS="', "a,b", '">苔</A>\n</DL>', html_tags),
        ("a.bib", "% 苔\n@misc{a,\n title = {T},\n keywords = {", "a, b", "},\n}\n", None),
        ("a.bib", '@misc{a,\n title = {T},\n keywords = "', "a; b", '"\n}\n', None),
        ("a.md", "---\ntitle: 苔\ntags:", "\n  - a # c\n  - b", "\nx: y\n---\nText", yaml_tags),
        ("a.md", "---\ntitle: 苔\ntags: [", "'a', # c\n  'b'", "]\n---\n", yaml_tags),
        ("a.md", "---\ntitle: 苔\ntags: [", "a, b", "]\n---\n", yaml_tags),
        ("a.md", "---\ntitle: 苔\ntags: ", "a b", "\n---\n", None),
        ("a.md", "+++\ntitle = '苔'\ntags = [", "\n  'a', # c\n  'b',", "\n]\n+++\nText\n", toml_tags),
    ],
)
@seeded
@given(new=any_tags, old=st.sets(st.sampled_from("ab")), saving=savings)
def test_any_tag_stays_text_and_nothing_else_changes(name, start, listed, end, oracle, new, old, saving):
    data = saved(start + listed + end, saving)
    (post,) = read_posts(named(name, data), user="me", on_warning=ignore)
    assert write_back(named(name, data), [post], replace=True).content == data

    post = replace(post, tags=[*sorted(old), *new])
    result = write_back(named(name, data), [post], replace=True)
    assert result.left_alone == []
    text = result.content.decode(saving[0]).replace(saving[1], "\n")
    assert (text.startswith(start), text.endswith(end)) == (True, True)
    assert text.count("# c") == listed.count("# c")
    assert saved(text, saving) == result.content
    (back,) = read_posts(named(name, result.content), user="me", on_warning=ignore)
    assert replace(back, tags=post.tags) == post
    assert set(back.tags) == {result.respelt.get(tag, tag) for tag in post.tags}
    assert oracle is None or oracle(text) == list(back.tags)
    assert write_back(named(name, result.content), [post], replace=True).changed == 0
