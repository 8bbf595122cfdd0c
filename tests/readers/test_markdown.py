"""Folders of Markdown, as Hugo, Jekyll, Zola, Hexo and Obsidian keep them."""

import os

import pytest

from tagrec_es import InputError
from tests.readers.helpers import NOON, folder_of, one, posts, read, zip_of

VAULT = {".obsidian/app.json": "{}"}


def note(root, text, name="a.md", beside=None, **options):
    return one(folder_of(root, {name: text, **(beside or {})}), **options)


@pytest.mark.parametrize(
    ("name", "fields", "tags"),
    [
        ("a.md", "tags: [no, 1.10, 2020-01-02, C#]", ("no", "1.10", "2020-01-02", "C#")),
        ("a.md", "Tags:\n- Küche # c\n-\n- 'a, b'", ("Küche", "a, b")),
        ("a.md", "tags: [\n  a,\n  b,\n]", ("a", "b")),
        ("a.md", "tags:", ()),
        ("a.md", "tags: ~", ()),
        ("a.md", "tags: grüner Tee, Brot", ("grüner Tee", "Brot")),
        ("a.md", "tags: 日記、旅行，京都", ("日記", "旅行", "京都")),
        ("a.md", "tags: '#a #b'", ("a", "b")),
        ("a.md", "tags:\n- !binary |-\n  S8O8Y2hl", ("Küche",)),
        ("a.md", "x: &t [a]\ntags: *t", ("a",)),
        ("_posts/a.md", "tags: 日記\u3000旅行 tea", ("日記", "旅行", "tea")),
        ("_posts/a.md", "tag: green tea", ("green tea",)),
        ("content/a.md", "tags: green tea", ("green tea",)),
        ("source/_posts/a.md", "tags: green tea", ("green tea",)),
    ],
)
def test_tags_are_read_as_their_author_meant(tmp_path, name, fields, tags):
    assert note(tmp_path, f"---\n{fields}\n---\n", name).tags == tags


def test_a_separator_can_be_named(tmp_path):
    assert note(tmp_path, "---\ntags: a b;c\n---\n", tag_separator=";").tags == ("a b", "c")


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: K&uuml;che\ndate: 2020-09-13 14:26:40 +0200\ntags: [a]\n---\nText",
        "\ufeff\r\n--- \r\nTitle: Küche\r\nDate : 2020-09-13T21:26:40+09:00\r\ntags: a\r\n...\r\nText",
        '{\n "title": "K\\u00fcche", "date": "2020-09-13T12:26:40Z", "tags": ["a"]\n}\n\nText',
        "title: Küche\ndate: 2020/9/13 12:26:40\ntags: a\n---\nText",
        '+++\ntitle = "K\\u00fcche"\ndate = 2020-09-13 12:26:40Z # c\n[taxonomies]\ntags = ["a"]\n+++\nText',
        "---\ntitle: Ku\u0308che\ncreated: 2020-09-13T12:26:40\ntags: a\n---\nText".encode("utf-16"),
    ],
)
def test_a_note_reads_the_same_in_every_dialect(tmp_path, text):
    post = note(tmp_path, text, "posts/Ku\u0308che.md")
    assert (post.item, post.title, post.text) == ("posts/Küche.md", "Küche", "Text")
    assert (post.tags, post.time, post.private) == (("a",), NOON, True)


@pytest.mark.parametrize(
    ("name", "text", "title", "day"),
    [
        ("_posts/2020-9-13-green-tea.markdown", "Text", "green-tea", 13),
        ("2020-09-13-tea/index.de.md", "---\n---\n", "tea", 13),
        ("2020-09-13.md", "", "2020-09-13", 13),
        ("001.md", "# Green *tea*\nText", "Green tea", None),
        ("rule.md", "---\n\nA rule came first.\n\n---\n", "rule", None),
    ],
)
def test_the_name_or_the_heading_stands_in_for_a_missing_field(tmp_path, name, text, title, day):
    post = note(tmp_path, text, name)
    assert (post.title, post.time and post.time.day) == (title, day)


def test_the_text_has_no_markup(tmp_path):
    body = """## Tee {#tee}
{{< figure
    src="a.png" >}}{% highlight sh %}[Grüner](https://a.example "t") **Tee**[^1] ![alt](b.png)
{: .note}
<!--more--><span>緑</span>茶&amp;[[Seite|Wasser]] {{ site.url }}

| a | b |
|---|---|
| `c` | ~~d~~ |

<script>hidden()</script>
"""
    assert note(tmp_path, body).text == "Tee Grüner Tee 緑茶&Wasser a b c d"


def test_a_hash_in_the_text_is_a_tag_only_in_a_vault(tmp_path):
    text = (
        "---\ntags: ['#a']\n---\n# Head\n#b/c, #日記。 #12 x#y `#code` \\#not [[P#h]] [ #l](#z) %% #gone %%"
    )
    assert note(tmp_path / "blog", text).tags == ("#a",)
    post = note(tmp_path / "vault", text, "notes/Name.md", VAULT)
    assert (post.title, post.tags) == ("Name", ("a", "b/c", "日記"))
    assert one(tmp_path / "vault/notes").tags == post.tags


@pytest.mark.parametrize(
    ("name", "fields", "private"),
    [
        ("a.md", "draft: false\nshowToc: false\nshare: false\ncover: {hidden: true}", False),
        ("a.md", "published: 2020-01-02\nstatus: publish", False),
        ("a.md", "Draft: 'true'", True),
        ("a.md", "draft: maybe", True),
        ("a.md", "published: false", True),
        ("a.md", "publish: no", True),
        ("a.md", "draft: false\nprivate: true", True),
        ("a.md", "publishDate: 2999-01-01", True),
        ("a.md", "expiryDate: 2001-01-01", True),
        ("_drafts/a.md", "published: true", True),
        ("plans/more/a.md", "draft: false", True),
    ],
)
def test_what_a_site_does_not_publish_is_private(tmp_path, name, fields, private):
    section = {"plans/_index.md": "---\ncascade:\n  draft: true\n---\n"}
    assert note(tmp_path, f"---\n{fields}\n---\n", name, section, public=True).private == private


def test_another_field_that_may_hide_a_note_needs_a_rule(tmp_path):
    with pytest.raises(InputError, match="'password'"):
        note(tmp_path, "---\npassword: x\n---\n", public=True)
    assert one(tmp_path, public=True, privacy=["private:password=*"]).private


def test_only_a_sites_content_is_read(tmp_path):
    others = "README.md archetypes/a.md themes/t/a.md public/a.md _site/a.md content/_index.md .git/a.md"
    files = dict.fromkeys([*others.split(), "x/node_modules/a.md", "content/public/a.md"], "---\n---\n")
    files |= {"data/links.csv": "url\nhttp://a.example\n", "content/a.png": b"\0"}
    for source in (folder_of(tmp_path, files), zip_of(files)):
        got, reading = read(source)
        assert ([post.item for post in got], reading.incomplete) == (["content/public/a.md"], "")
        assert (reading.formats, reading.counts.skipped.total()) == (["Markdown"], 8)


def test_a_vault_may_have_topics_that_are_named_as_build_folders_are(tmp_path):
    files = dict.fromkeys(["content/a.md", "public/a.md", "resources/a.md"], "A")
    assert [post.item for post in posts(folder_of(tmp_path, files | VAULT))] == list(files)


def test_a_remark_beside_an_export_does_not_make_a_folder_of_notes(tmp_path):
    files = {"links.csv": "url\nhttp://a.example\n", "README.md": "Mine", "about.md": "Mine"}
    assert one(folder_of(tmp_path, files)).item == "http://a.example"


@pytest.mark.skipif(os.name != "posix", reason="links need POSIX")
def test_no_note_is_read_twice_through_a_link(tmp_path):
    folder_of(tmp_path, {"b.md": "B"})
    (tmp_path / "a.md").symlink_to("b.md")
    (tmp_path / "loop").symlink_to(".")
    got, reading = read(tmp_path)
    assert ([post.item for post in got], reading.counts.skipped.total()) == (["b.md"], 2)


def test_an_encoding_is_named_only_for_the_notes_that_are_not_utf_8(tmp_path):
    folder_of(tmp_path, {"a.md": "日記".encode("cp932"), "b.md": "日記"})
    assert [post.text for post in posts(tmp_path, encoding="cp932")] == ["日記"] * 2


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("---\ndraft: true\ntitle: a: b\n---\n", "not valid YAML in line 3"),
        ("+++\ntitle = a\n+++\n", "not valid TOML (Invalid value (at line 2"),
        ("---\ndraft: true\nText", "no closing ---"),
        ('{"draft": true,\nText', "not valid JSON"),
        ("Title: Tea\nStatus: draft\n\nText", "as in Pelican"),
        ('---json\n{"draft": true}\n---\nText', "opens with ---json"),
        pytest.param("---\nx: &a [1]\ny: [" + "*a, " * 11 + "]\n---\n", "aliases", id="aliases"),
        ("---\ntags: {a: b}\n---\n", "neither a text nor a list"),
        pytest.param("---\nx: " + "[" * 150 + "\n---\n", "100 levels", id="deep YAML"),
        pytest.param("+++\nx = " + "[" * 5_000 + "\n+++\n", "100 levels", id="deep TOML"),
        (b"\0\1\2", "not text"),
        pytest.param("---\ndraft: false\n---\nA text, and" + "\0" * 512, "damaged", id="zeros"),
    ],
)
def test_a_bad_note_costs_only_itself(tmp_path, text, reason):
    got, reading = read(folder_of(tmp_path, {"a.md": text, "b.md": "B"}), public=True)
    assert [(post.item, post.private) for post in got] == [("b.md", False)]
    assert reason in reading.rejected[0].reason


@pytest.mark.parametrize("fields", ["tags:[a,b]", "title:Tee\ndraft:true", "tags：日記"])
def test_front_matter_with_a_mistyped_colon_is_rejected(tmp_path, fields):
    found, reading = read(
        folder_of(tmp_path, {"a.md": f"---\n{fields}\n---\n", "b.md": "---\ntags: b\n---\n"})
    )
    assert ([post.item for post in found], len(reading.rejected)) == (["b.md"], 1)


@pytest.mark.parametrize(
    "others",
    [
        {"hugo.toml": "", "docs/b.md": "B", "data/c.md": "C"},
        {".obsidian/templates.json": '{"folder": "Meta/Vorlagen"}', "Meta/Vorlagen/b.md": "B"},
    ],
)
def test_what_a_program_does_not_take_for_content_is_no_post(tmp_path, others):
    assert note(tmp_path, "---\ntags: a\n---\n", "content/a.md", others).item == "content/a.md"
