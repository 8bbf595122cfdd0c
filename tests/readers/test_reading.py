import gzip
import pickle

import pytest

from tagrec_es import InputError, Post
from tagrec_es.readers import RecordsRejectedError, read_posts
from tests.readers.helpers import NOON, SAMPLES, one, posts, read, rejections


def test_rejections_are_raised_after_the_good_posts():
    got = []
    with pytest.raises(
        RecordsRejectedError, match=r"damaged_lines.jsonl, line 4: it is not valid JSON"
    ) as raised:
        got.extend(read_posts(SAMPLES / "damaged_lines.jsonl"))
    assert [post.user for post in got] == ["ruan", "7"]
    assert pickle.loads(pickle.dumps(raised.value)).rejected == raised.value.rejected


def test_a_handler_gets_every_rejection_though_few_are_kept():
    handled = []
    got, reading = read('{"user": "a", "item": "1"}\n' + "{oops\n" * 1500, on_reject=handled.append)
    assert (len(got), len(handled), reading.counts.rejected, len(reading.rejected)) == (1, 1500, 1500, 1000)


def test_every_record_is_counted_once():
    table = "url,tags\nhttp://a.example,x\nftp://b.example,\nnot a link,\nHTTP://A.example/?utm_source=z,y\n"
    _, reading = read(table)
    counts = reading.counts
    assert (counts.posts, counts.private, counts.merged, counts.skipped.total(), counts.rejected) == (1,) * 5


def test_a_path_can_be_read_again():
    reading = read_posts(str(SAMPLES / "firefox_nested.html"), user="me")
    assert list(reading) == list(reading)
    assert (reading.counts.posts, reading.formats) == (3, ["bookmark HTML"])


def test_a_personal_export_needs_an_owner():
    with pytest.raises(InputError, match="--user"):
        posts(SAMPLES / "firefox_nested.html", user=None)


def test_public_changes_nothing_in_a_sites_data():
    post = one("user,item,private\nada,1,yes\n", user=None, public=True)
    assert (post.user, post.private) == ("ada", True)


def test_merging_keeps_all_tags_the_earliest_time_and_the_most_privacy():
    table = (
        "user,item,tags,title,time,private,private_tags\n"
        "a,1,Tea,,1700000000,no,\n"
        "b,1,other,,,no,\n"
        'a,1,"tea,gift",Oolong,1600000000,no,gift\n'
        "a,1,,Later,,yes,\n"
    )
    assert posts(table, user=None) == [
        Post("a", "1", ["Tea", "gift"], "Oolong", time=NOON, private=True, private_tags=["gift"]),
        Post("b", "1", ["other"]),
    ]


def test_rows_past_the_tag_limit_are_rejected_but_still_make_the_post_private():
    rows = "".join(f"a,1,t{number},{number == 1000}\n" for number in range(1001))
    (post,), reading = read(f"user,item,tag,private\n{rows}")
    assert (len(post.tags), post.private) == (1000, True)
    assert rejections(reading) == [(1002, "its tags would take the post past the limit of 1,000")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "it is empty"),
        (gzip.compress(b" \n", mtime=0), "it is empty"),
        ("[]", "no posts"),
        ("url,title\n", "no posts"),
        ("url\njavascript:go()\n", "no posts .links that are not http or https: 1"),
        ("Dear diary\nit rained\n", "not bookmark HTML, JSON"),
        ("<html><ul><li><a href='https://a.example'>Home, sweet</a></ul>", "not bookmark HTML, JSON"),
    ],
)
def test_a_file_that_yields_nothing_is_an_error(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"user": ""}, "user is empty"),
        ({"public": "no"}, "True or False"),
        ({"columns": {"colour": "x"}}, "no field 'colour'"),
        ({"date_order": "dmy"}, "day-first"),
        ({"encoding": "rot13"}, "no text encoding"),
        ({"tag_separator": "::"}, "one character"),
    ],
)
def test_bad_options_are_refused_at_once(options, cause):
    with pytest.raises(InputError, match=cause):
        read_posts("absent.csv", **options)


def test_a_file_that_names_one_user_is_that_persons_export_if_a_user_is_given():
    mine = "username,url\nbo,http://a.example\nbo,http://b.example\n"
    assert [(post.user, post.private) for post in posts(mine, user="bo")] == [("bo", True)] * 2
    for data, options in (
        (mine, {"public": True}),
        (mine, {"user": None}),
        (mine + "cy,http://c.example\n", {"user": None}),
    ):
        assert not any(post.private for post in posts(data, **options))
