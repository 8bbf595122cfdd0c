"""Invented exports in the layouts of particular programs."""

import json
import re

import pytest

from tagrec_es import InputError, Post
from tagrec_es.readers import limits
from tests.readers.helpers import NOON, SAMPLES, one, posts, read, rejections, zip_of

LINK = "https://a.example/"
WORDPRESS = (SAMPLES / "wordpress_export.xml").read_text(encoding="utf-8")


def sample(name):
    return json.loads((SAMPLES / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize("audience", ["to", "cc"])
def test_only_a_mastodon_post_that_is_addressed_to_the_public_is_public(audience):
    outbox = sample("mastodon_outbox.json")
    note = outbox["orderedItems"][1]["object"]
    note["cc"] = note["to"] = ["https://example.org/users/wren/followers"]
    note[audience] = ["https://www.w3.org/ns/activitystreams#Public"]
    assert posts(json.dumps(outbox), public=True)[1].private == (audience == "cc")


def test_a_mastodon_archive_gives_its_posts_and_bookmarks():
    outbox = sample("mastodon_outbox.json")
    outbox["orderedItems"].append({"type": "Announce", "object": "https://b.example/1"})
    files = {
        "outbox.json": outbox,
        "bookmarks.json": {"orderedItems": [LINK]},
        "likes.json": {"orderedItems": ["https://c.example/"]},
        "actor.json": {"url": "https://example.org/@wren", "name": "Wren", "tag": []},
    }
    got, reading = read(zip_of({name: json.dumps(value) for name, value in files.items()}), public=True)
    assert [(post.item, post.private) for post in got] == [
        (LINK, True),
        ("https://example.org/@wren/1", False),
        ("https://example.org/@wren/2", True),
    ]
    assert (reading.counts.skipped.total(), reading.rejected, reading.formats) == (3, [], ["Mastodon"])


def test_a_linkwarden_link_has_the_privacy_and_the_name_of_its_collection():
    backup = sample("linkwarden_feed_subscription.json")
    backup["collections"][0]["isPublic"] = True
    backup["collections"][0]["links"].append({"name": "Scan", "type": "pdf", "url": None, "tags": []})
    (post,), reading = read(json.dumps(backup), public=True, folder_tags=True)
    assert (post.user, post.private, post.tags) == ("me", False, ("knots", "Unorganized"))
    assert reading.counts.skipped.total() == 1


def test_wallabags_export_belongs_to_the_user_despite_its_numeric_id():
    (entry,) = sample("wallabag_content_not_read.json")
    text = json.dumps([entry | {"user_id": 1, "user_name": "wren", "is_public": True, "published_at": None}])
    assert (one(text).user, one(text).private, one(text, public=True).private) == ("me", True, False)
    with pytest.raises(InputError, match="--user"):
        read(text, user=None)


def test_any_export_with_one_numeric_id_belongs_to_the_user():
    assert one(json.dumps([{"user_id": 1, "url": LINK}])) == Post("me", LINK, private=True)


def test_a_saved_page_is_never_read_as_bookmarks():
    record = {
        "slug": "a",
        "url": LINK,
        "labels": [],
        "savedAt": None,
        "readingProgress": 0,
        "state": "Archived",
    }
    page = '<dl><dt><a href="https://b.example/">Term</a></dl>'
    got, reading = read(zip_of({"metadata_0_to_1.json": json.dumps([record]), "content/a.html": page}))
    assert ([post.item for post in got], reading.counts.skipped.total(), reading.rejected) == ([LINK], 1, [])


def test_a_json_feed_gives_its_items():
    item = {"id": "1", "url": LINK, "content_html": "<p>Tea</p>", "date_published": "2020-09-13T12:26:40Z"}
    item |= {"tags": ["a b"], "attachments": [{"url": "https://b.example/a.mp3"}]}
    feed = {"version": "https://jsonfeed.org/version/1.1", "authors": [{"url": "https://c.example/"}]}
    text = json.dumps(feed | {"items": [item, {"id": "2", "content_text": "A note"}]})
    assert one(text, public=True) == Post("me", LINK, ["a b"], text="Tea", time=NOON)


def test_a_work_has_one_item_in_csl_ris_and_bibtex():
    csl = [{"id": 1, "type": "book", "title": "Reed <i>beds</i>", "issued": {"date-parts": [[2016, 3]]}}]
    texts = (
        json.dumps(csl),
        "TY  - BOOK\nTI  - Reed Beds\nPY  - 2016\nER  - \n",
        "@book{a, title={Reed beds}, year=2016}",
    )
    assert {one(text).item for text in texts} == {"work:reed-beds:2016"}


@pytest.mark.parametrize(
    "change",
    [
        ("[publish]", "[private]"),
        ("[publish]", "[future]"),
        ("[publish]", "[pending]"),
        ("<wp:status>", "<wp:post_password>x</wp:post_password><wp:status>"),
    ],
)
def test_a_wordpress_post_is_private_unless_everyone_can_read_it(change):
    assert [(post.user, post.private) for post in posts(WORDPRESS, user=None)] == [
        ("wren", False),
        ("wren", True),
    ]
    assert posts(WORDPRESS.replace(*change), user=None)[0].private


def test_a_wordpress_plugins_restriction_must_be_settled():
    meta = "<wp:postmeta><wp:meta_key>_access</wp:meta_key><wp:meta_value>paid</wp:meta_value></wp:postmeta>"
    with pytest.raises(InputError, match=r"postmeta\._access"):
        posts(WORDPRESS.replace("</item>", f"{meta}</item>"), user=None)


def test_a_broken_or_cut_wordpress_export_is_reported():
    text = WORDPRESS.replace("<p>A pole", "</item><item><p>A pole").replace("Unfinished stool<", "& <")
    got, reading = read(text[:-200], user=None)
    assert [post.title for post in got] == ["A pole lathe"]
    assert [line for line, _ in rejections(reading)] == [5, 6]


@pytest.mark.parametrize(
    ("kind", "items", "expected"),
    [
        ("bookmarks", f"id\tmd5\ttitle\turl\n5\tab\tTea\t{LINK}\n", LINK),
        ("movies", "id\ttitle\timdbID\n5\tTea\t01\n", "5"),
    ],
)
def test_hetrecs_tables_are_joined(kind, items, expected):
    header = f"userID\t{kind[:-1]}ID\ttagID\tday\tmonth\tyear\thour\tminute\tsecond\n"
    files = {
        "tags.dat": "id\tvalue\n1\tthé\n".encode("latin-1"),
        f"{kind}.dat": items,
        f"user_tagged{kind}.dat": header + "2\t5\t1\t13\t9\t2020\t12\t26\t40\n",
    }
    assert one(zip_of(files), user=None) == Post("2", expected, ["thé"], "Tea", time=NOON)
    with pytest.raises(InputError, match="name the folder"):
        read(files[f"user_tagged{kind}.dat"])


def test_wallabags_api_and_csv_are_read_too():
    entries = sample("wallabag_content_not_read.json")
    page = json.dumps({"_links": {"self": {"href": LINK}}, "_embedded": {"items": entries}})
    table = f"Title;URL;Content;MIME Type;Creation date\nA;{LINK};<p>Grafting pears onto hawthorn.</p>;;\n"
    assert one(page).text == one(table).text == "Grafting pears onto hawthorn."


def test_firefox_3s_last_comma_is_allowed():
    text = json.dumps(sample("firefox_old_backup_tags_folder.json"))
    assert posts(f"{text[:-2]},]}}") == posts(text)


def test_a_document_on_one_line_is_not_held_to_the_limit_on_a_line(monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD", 100)
    assert len(posts(json.dumps(sample("mastodon_outbox.json")))) == 2


def test_an_export_of_wallabag_1_is_one_persons():
    record = {
        "1": "Draft",
        "url": LINK,
        "is_read": "0",
        "is_fav": "0",
        "content": "<p>Pears</p>",
        "user_id": "1",
    }
    assert one(json.dumps([record])) == Post("me", LINK, text="Pears", private=True)
    assert not one(json.dumps([record]), public=True).private
    with pytest.raises(InputError, match="--user"):
        posts(json.dumps([record]), user=None)


def test_wallabags_csv_has_the_day_first_or_no_date():
    assert one(f"URL;Content;MIME Type;Creation date\n{LINK};;;01/02/2020 03:04:05\n").time.month == 2
    assert one(f"URL;Content;MIME Type\n{LINK};<p>Pears</p>;\n").text == "Pears"


def test_readwise_gives_the_saved_link_and_skips_what_has_none():
    document = {
        "url": "https://reader.example/1",
        "source_url": LINK,
        "location": "new",
        "reading_progress": 0,
    }
    results = [document, document | {"source_url": None}, document | {"location": "feed"}]
    (post,), reading = read(json.dumps({"results": results}))
    assert (post.item, reading.counts.skipped.total(), reading.rejected) == (LINK, 2, [])
    assert one(f"Title,URL,Document tags,Location\nUpload,,,new\nA,{LINK},,new\n").item == LINK


def test_a_users_own_link_does_not_hide_the_posts_nested_in_the_user():
    users = json.dumps([{"user": "a", "url": f"{LINK}home", "posts": [{"url": LINK}]}])
    with pytest.raises(InputError, match="--records posts"):
        posts(users, user=None)
    assert one(users, user=None, records="posts") == Post("a", LINK)


def test_a_blog_with_one_author_is_personal_even_if_a_post_names_no_author():
    export = re.sub("<dc:creator>.*?</dc:creator>", "", WORDPRESS, count=1)
    assert export != WORDPRESS
    assert posts(export) == posts(WORDPRESS)
