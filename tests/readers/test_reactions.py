"""`read_reactions` reads what a file says, asks where it says nothing, and publishes nothing in doubt."""

import gzip
import io
import json
from dataclasses import replace

import pytest

from tagrec_es import InputError, Post, Reaction
from tagrec_es.reaction import ImportedReaction
from tagrec_es.readers import RecordsRejectedError, read_reactions
from tagrec_es.writers import WRITERS, write_backup
from tests.readers.helpers import NOON, ignore, posts, rejections, zip_of

RATINGS = "userId,movieId,rating,timestamp,,,,\n1,31,2.5,1600000000,,,,\n1,32,4,1600000000,,,,\n1,33,,,,,,\n"
GORSE = {
    "FeedbackType": "star",
    "UserId": "1",
    "ItemId": "32",
    "Timestamp": "2020-09-13T12:26:40Z",
    "Value": 0,
}
LIKE = Reaction("1", "32", time=NOON)


def read(*files, **options):
    sources = (io.BytesIO(data.encode() if isinstance(data, str) else data) for data in files)
    reading = read_reactions(*sources, **{"on_reject": ignore, "on_warning": ignore} | options)
    return list(reading), reading


def reactions(*files, **options):
    return read(*files, on_reject=None, **options)[0]


def privacy(*files, **options):
    return {one.item: one.private for one in read(*files, **options)[0]}


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        (RATINGS, {"min_rating": 4}, LIKE),
        (gzip.compress(RATINGS.encode("utf-16")), {"min_rating": 4}, LIKE),
        (zip_of({"ratings.csv": RATINGS}), {"min_rating": 4}, LIKE),
        ("1::31::2.5::1600000000\n1::32::4::1600000000\n", {"min_rating": 4}, LIKE),
        ("Likes\n\nUser;Item ID;Stars;Date\n1;32.0;4,5;13.09.2020 12:26:40\n", {"min_rating": 4.5}, LIKE),
        ("user,item,liked,time\n1,31,false,\n1,32,true,1600000000\n", {"min_rating": 1}, LIKE),
        (json.dumps(GORSE), {}, LIKE),
        (json.dumps({"Cursor": "", "Feedback": [GORSE]}, indent=1), {}, LIKE),
        ("feedback_type,user_id,item_id,time_stamp\nlike,1,32,2020-09-13 20:26:40 +0800 CST\n", {}, LIKE),
        (
            "userID\tartistID\tweight\n2\t51\t13883\n",
            {"kind": "view"},
            Reaction("2", "51", "view", 13883, None),
        ),
        ("user,song,plays,rating\n2,51,3,1\n", {"kind": "view"}, Reaction("2", "51", "view", 3, None)),
        (
            "user,item,kind,time\n1,32,Read,1600000000\n",
            {"kind": "like"},
            replace(LIKE, kind="view", private=True),
        ),
        (
            "user,url,event\n1,a.example/x,not_interested\n",
            {},
            Reaction("1", "https://a.example/x", "dismiss", 1, None),
        ),
        (
            "user,item,event,time\n1,31,share,\n1,32,Buy,1600000000\n",
            {"kind": {"buy": "like", "share": "skip"}},
            LIKE,
        ),
        ("user,item,type,time\n1,32,film,1600000000\n", {"kind": "like", "columns": {"kind": ""}}, LIKE),
        (
            '{"by": {"id": 1}, "page": 32, "kind": "like", "minutes": 2.5, "time": 1600000000}\n' * 2,
            {"columns": {"user": "by.id", "item": "page", "weight": "minutes"}},
            replace(LIKE, weight=2.5),
        ),
    ],
)
def test_files_as_people_have_them(data, options, expected):
    assert reactions(data, **options) == [expected]


def test_no_row_of_a_table_without_a_header_is_taken_for_one():
    found = reactions("7\t8\t5\n2\t1\t3\n", min_rating=1, columns={"user": "1", "item": "2", "rating": "3"})
    assert [(one.user, one.item) for one in found] == [("7", "8"), ("2", "1")]


def test_lower_ratings_are_counted():
    reading = read(RATINGS, min_rating=4)[1]
    assert reading.counts.skipped == {"ratings below 4": 1, "records without a rating": 1}
    assert (reading.counts.reactions, reading.unread, reading.incomplete) == ({"like": 1}, [], "")


@pytest.mark.parametrize(
    ("data", "options", "question"),
    [
        (RATINGS, {}, "--min-rating 4 or min_rating=4"),
        (RATINGS, {"kind": "like"}, "--min-rating"),
        ("user,item,kind,rating\n1,2,view,\n1,3,like,1\n", {}, "--min-rating"),
        ("user,item,time\n1,2,3\n", {}, "--kind like .public., --kind view .private."),
        ('{"user": "1", "item": "2"}\n', {}, "--kind like"),
        ("user,item,time\n1,2,3\n", {"min_rating": 4}, "no reactions .records without a rating: 1"),
        ("user,artist,track,kind\n1,2,3,like\n", {}, "'artist' or 'track'; say which with --column item"),
        ("item,kind\n2,like\n", {}, "whose reactions these are"),
        ("user,item,kind\n1,2,like\n3,2,like\n", {"user": "me"}, "several users"),
        ("user,item,kind,time\n1,2,like,01/02/2024\n", {}, "--date-order"),
        ("user,item,kind,audience\n1,2,like,team\n", {}, "who can see a reaction .*'audience'"),
        ("user,item,kind\n1,2,like\n", {"columns": {"private": "hiden"}}, "no record has the field 'hiden'"),
        (zip_of({"movies.csv": "a", "ratings.csv": RATINGS}), {"min_rating": 4}, "several files"),
        ("".join(WRITERS["csv"]([Post("1", "2")])), {"kind": "like"}, "no reactions .posts"),
        ("", {"kind": "star"}, "kind must be"),
        ("", {"kind": {"star": "love"}}, "must mean"),
        ("", {"columns": {"tags": "a"}}, "a reaction has no field 'tags'"),
    ],
)
def test_what_a_file_leaves_open_is_asked(data, options, question):
    with pytest.raises(InputError, match=question):
        read(data, **options)


def test_bad_rows_are_reported_after_the_good_ones():
    rows = ["1,a,buy,1", "1,b,,1", '1,c,like,"1,234"', "1,d,like,-1", ",e,like,1", "1,f", "1,g,like,"]
    data = "\n".join(["user,item,kind,weight", *rows, ""])
    found, reading = read(data, kind="like")
    causes = [
        "--kind 'buy=KIND'",
        "kind is empty",
        "not a plain number",
        "at least 0",
        "user is empty",
        "2 cells",
    ]
    assert (found, reading.incomplete) == ([Reaction("1", "g", time=None)], "6 records were rejected")
    for (line, reason), expected in zip(rejections(reading), enumerate(causes, 2), strict=True):
        assert (line, expected[1] in reason) == (expected[0], True)
    with pytest.raises(RecordsRejectedError):
        reactions(data)


def test_a_point_is_not_taken_for_a_decimal_sign_where_it_may_separate_thousands():
    data = "user;item;plays\n1;a;1.250\n1;b;1.25\n"
    found, reading = read(data, kind="view")
    assert ([one.item for one in found], "thousands" in reading.rejected[0].reason) == (["b"], True)
    assert [one.weight for one in reactions(data.replace(";", ","), kind="view")] == [1.25, 1.25]


def test_only_an_explicit_mark_publishes_a_view_or_a_stored_reaction():
    found = reactions(
        "user,item,kind,private\n1,a,like,\n1,b,like,no\n1,c,view,\n1,d,view,no\n1,e,dismiss,no\n"
    )
    assert [one.private for one in found] == [False, False, True, False, True]
    assert [one.item for one in found if not isinstance(one, ImportedReaction)] == ["b", "d"]


@pytest.mark.parametrize(
    "twin",
    [
        "a,like,5,1,yes",
        "a,like,5,1,perhaps",
        "a,like,5,many,yes",
        "a,lik,5,1,yes",
        "a,like,1,1,yes",
        "a,like",
    ],
)
def test_a_private_twin_wins_wherever_it_is_and_even_if_it_is_bad(twin):
    head, public, twin = (
        "user,item,kind,rating,weight,private\n",
        "1,a,like,5,1,no\n1,b,like,5,1,no\n",
        f"1,{twin}\n",
    )
    for files in ([head + twin + public], [head + public + twin], [head + public, head + twin + public]):
        assert privacy(*files, min_rating=4) == {"a": True, "b": False}


def test_the_last_of_repeated_rows_counts():
    found, reading = read("user,item,plays\n1,a,1\n1,b,1\n1,a,7\n", kind="view")
    assert ([(one.item, one.weight) for one in found], reading.counts.merged) == ([("a", 7), ("b", 1)], 1)


def test_a_possible_mark_needs_a_rule_only_where_it_could_publish():
    data = "user,item,status\n1,a,live\n1,b,shadow\n"
    assert privacy(data, kind="like", privacy=["public:status=live"]) == {"a": False, "b": True}
    assert privacy(data, kind="view") == privacy(data, kind="like", private=True) == {"a": True, "b": True}


def test_one_persons_export_is_theirs_and_private_unless_it_is_shared():
    data = "user,item,kind,private\neve,a,like,no\neve,b,like,yes\neve,c,view,\n"
    assert {(one.user, one.private) for one in reactions(data, user="me")} == {("me", True)}
    assert privacy(data, user="me", public=True) == {"a": False, "b": True, "c": True}


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-1], lambda data: data[:-7], lambda data: gzip.compress(data)[:-20]]
)
def test_a_cut_file_says_that_it_is_not_whole(damage):
    data = "".join(["user,item,kind\n", *(f"{n},{n},like\n" for n in range(300))]).encode()
    assert (read(data)[1].incomplete, bool(read(damage(data))[1].incomplete)) == ("", True)


@pytest.mark.parametrize("other", ["user,item,kind,private\n1,b,like,yes\n1,a", "user,item\n1,a\n"])
def test_a_file_that_cannot_be_read_whole_holds_the_others_back(other):
    found, reading = read("user,item,kind\n1,a,like\n", other, on_error=ignore)
    assert (found, "nothing was read" in str(reading.errors[-1])) == ([], True)


def test_a_backups_posts_are_no_likes():
    backup = "".join(write_backup([Post("1", "2")], [LIKE]))
    assert reactions(backup, kind="like") == [LIKE]


@pytest.mark.parametrize(
    "data",
    [
        RATINGS,
        "1::32::4::1600000000\n" * 30,
        json.dumps(GORSE | {"Comment": ""}),
        "user,item,kind,title\n1,2,buy,Kilns\n1,3,view,Glazes\n",
        '{"user": "1", "item": "2"}\n{"user": "1", "item": "3", "kind": "dismiss"}\n',
    ],
)
def test_reactions_do_not_become_posts(data):
    with pytest.raises(InputError, match="`tagrec-es react` or read_reactions"):
        posts(data, user=None)


@pytest.mark.parametrize(
    "data",
    [
        "user,item,rating,tags\n1,2,5,\n",
        "user,item,rating,title\n1,2,5,Kilns\n",
        "user,item,type\n1,2,article\n",
        "user,item,title,type\n1,2,Kilns,favorite\n",
        '{"user": "1", "item": "2", "rating": 5}\n{"user": "1", "item": "2", "tags": ["clay"]}\n',
    ],
)
def test_posts_may_have_a_rating_or_a_type(data):
    assert [post.item for post in posts(data, user=None)] == ["2"]


def test_a_downvote_is_no_like():
    found, reading = read("user_id,post_id,vote_type\n1,2,upvote\n1,3,downvote\n", kind="like")
    assert [one.item for one in found] == ["2"]
    assert "'downvote=KIND'" in reading.rejected[0].reason


def test_the_end_marker_of_the_services_export_is_no_record():
    found, reading = read('{"user":"1","item":"a","kind":"like"}\n{"end":true,"count":1}\n')
    assert (len(found), reading.rejected) == (1, [])
