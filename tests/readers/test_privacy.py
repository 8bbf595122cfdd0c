"""No privacy mark is lost on the way from a file to its posts."""

import io
import json

import pytest

from tagrec_es import InputError, Post
from tagrec_es.post import ImportedPost
from tagrec_es.readers import read_posts
from tests.readers.helpers import ignore, one, posts, read

LINK = "https://a.example/"


def lines(*records):
    return "".join(json.dumps({"user": "a", "item": LINK} | record) + "\n" for record in records)


def together(*texts, **options):
    """Return the posts that several files give, also if one of them cannot be read."""
    reading, got = read_posts(*(io.BytesIO(text.encode()) for text in texts), on_reject=ignore, **options), []
    try:
        got.extend(reading)
    except InputError:
        assert reading.errors
    return got


@pytest.mark.parametrize("hidden", [[" bread "], ["BREAD"], "#bread", "bread|bread", [{"name": "bread"}]])
def test_a_private_tag_is_hidden_however_it_is_spelt(hidden):
    post = one(lines({"tags": ["bread", "rye"], "private_tags": hidden}))
    assert (post.tags, post.private_tags) == (("bread", "rye"), ("bread",))


@pytest.mark.parametrize("step", [1, -1])
def test_files_are_merged_and_private_wins(step):
    files = ["user,item,title,private\na,1,Lease,yes\na,2,Tea,no\n", "user,item,tag\na,1,flat\na,2,green\n"]
    assert together(*files[::step]) == [
        Post("a", "1", ["flat"], "Lease", private=True),
        Post("a", "2", ["green"], "Tea"),
    ]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("twin", [{}, {"private": False}, {"item": f"{LINK}?utm_source=x"}])
def test_another_line_of_the_same_post_does_not_publish_it(twin, step):
    assert one(lines(*[{"private": True}, twin][::step])).private
    marked = {"tags": ["gift"], "private_tags": ["gift"]}
    assert one(lines(*[marked, twin | {"tags": ["Gift", "tea"]}][::step])).public_tags == ("tea",)


@pytest.mark.parametrize("values", [("true", "false"), ("false", "true"), ("false", "true", "false", "0")])
@pytest.mark.parametrize(
    ("record", "field", "rules"),
    [
        ('{"user": "a", "item": "1"%s}\n', ', "private": %s', []),
        ('[{"user": "a", "item": "1"%s}]', ', "private": %s', []),
        ('{"posts": [{"user": "a", "item": "1"}]%s}', ', "hidden": %s', []),
        ('{"user": "a", "item": "1"%s}\n', ', "meta": {"draft": %s}', ["private:meta.draft=yes"]),
        (f'<DT><A HREF="{LINK}"%s>A</A>', ' PRIVATE="%s"', []),
        (f"@misc{{a, url = {{{LINK}}}%s}}", ", private = {%s}", []),
        (f'<posts><post href="{LINK}">%s</post></posts>', "<draft>%s</draft>", ["private:post.draft=yes"]),
    ],
)
def test_private_wins_if_a_record_has_its_mark_twice(record, field, rules, values):
    assert one(record % "".join(field % value for value in values), public=True, privacy=rules).private


@pytest.mark.parametrize("mark", ['status="pending"', 'audience="friends"', 'visible="false"'])
def test_a_possible_mark_around_xml_records_must_be_settled(mark):
    with pytest.raises(InputError, match="--privacy"):
        posts(f'<posts {mark}><post href="{LINK}"/></posts>', public=True)


def test_a_second_list_of_private_tags_does_not_replace_the_first():
    line = (
        '{"user": "a", "item": "1", "tags": ["x", "y", "z"], "private_tags": ["x"], "private_tags": ["y"]}\n'
    )
    assert one(line).public_tags == ("z",)


def test_nothing_is_yielded_before_the_last_line_is_read():
    between = [{"item": str(index)} for index in range(20_000)]
    first = next(iter(read_posts(io.BytesIO(lines({}, *between, {"private": True}).encode()))))
    assert (first.item, first.private) == (LINK, True)
    with pytest.raises(InputError, match="line 20002: the field 'draft'"):
        next(iter(read_posts(io.BytesIO(lines({}, *between, {"draft": True}).encode()))))


@pytest.mark.parametrize(
    ("column", "mark"),
    [
        ("private", "true"),
        ("private", "friends"),
        ("status", "private"),
        ("private", '"yes"'),
        ("private_tags", "gift"),
    ],
)
def test_a_row_that_is_cut_before_or_inside_its_mark_is_not_public(column, mark):
    whole = f"user,item,tags,{column}\na,2,x,\na,1,gift,{mark}\n"
    for end in range(whole.index("a,1,") + 3, len(whole)):
        for others in ([], ["user,item,tag\na,1,gift\n"]):
            assert not [
                post for post in together(whole[:end], *others) if post.item == "1" and post.public_tags
            ]


@pytest.mark.parametrize("column", ["public", "visibility", "status", "Privat"])
def test_a_short_row_that_lacks_its_mark_is_not_public(column):
    got, reading = read(f"user,item,title,{column}\na,1,A\nb,2,B,public\n")
    assert ([post.item for post in got], reading.counts.rejected) == (["2"], 1)


@pytest.mark.parametrize(
    "rejected",
    [
        lines({"private": True, "title": "x" * 40_000}),
        lines({"private": True, "title": ["x"]}),
        lines({"private": "perhaps"}),
        lines({"tags": ["gift"], "private_tags": ["gift"], "title": ["x"]}),
        lines({"private_tags": [["gift"]]}),
        lines({"title": "A", "private": True})[:-5] + "\n",
        lines({"private": True, "title": "A"}).replace('"A"', '"A "quote"'),
        f"user,item,title,private\na,{LINK},one,comma,yes\n",
        f'user,item,title,private\na,{LINK},"open,yes\n',
        f'<DT><A HREF="{LINK}" PRIVATE="1 TAGS=>\n',
        f'<posts>\n<post href="{LINK}" shared="no" description="a & b"/>\n</posts>',
        f"@misc{{a, url = {{{LINK}}}, private = {{true}}, title = {{open\n",
    ],
    ids=range(12),
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_rejected_record_still_hides_its_post(rejected, step):
    (post,) = together(
        *[lines({"tags": ["gift"], "private": False}), rejected][::step], user="a", public=True
    )
    assert (post.tags, post.public_tags, type(post)) == (("gift",), (), ImportedPost)


@pytest.mark.parametrize(
    "damaged",
    [
        "user,thing,private\na,1,yes\n",
        "user,item,private,title\na,3,no,A\na",
        lines({"private": True}) + '{"us',
    ],
)
def test_posts_are_held_back_if_their_marks_may_be_in_what_could_not_be_read(damaged):
    got = together(damaged, lines({"item": "1"}, {"item": "2", "private": False}))
    assert {post.item for post in got} & {"1", "2"} == {"2"}


@pytest.mark.parametrize(
    ("text", "explicit"),
    [
        (lines({}), False),
        (lines({"private": None}), False),
        (lines({"private": False}), True),
        (lines({"visibility": "public"}), True),
        (lines({}, {"private": False}), True),
        (lines({"private": False}, {"private": True}), False),
        (lines({"private": False}, {"private_tags": ["x"]}), False),
        (lines({"private": False, "tags": ["x"], "private_tags": ["x"]}), True),
        ("user,item,private\na,1,\n", False),
        ("user,item,private\na,1,no\n", True),
        (f'<DT><A HREF="{LINK}">A</A>', False),
        (f'<DT><A HREF="{LINK}" PRIVATE="0">A</A>', True),
    ],
)
def test_only_a_record_that_says_public_gives_a_plain_post(text, explicit):
    assert type(one(text, public=True)) is (Post if explicit else ImportedPost)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("post_status", "private"), ("post_status", "future"), ("draft", True), ("isDraft", 1),
        ("published", False), ("published_at", None), ("published_at", "2999-01-01"), ("visible", False),
        ("unlisted", True), ("access", "restricted"), ("access_level", 2), ("audience", "team"),
        ("visibility", 2), ("meta", {"private": True}), ("meta", [{"a": {"is_hidden": 1}}]),
        ("meta", '{"private": true}'), ("meta", [{"key": "visibility", "value": 2}]),
        ("kind", "Friends only"),
        ("mode", "members-only"), ("flags", ["pinned", "secret"]), ("state", "in_review"), ("status", 3),
        ("deleted_at", "2020-01-01"), ("is_active", False), ("show_in_feed", False), ("password", "x"),
        ("shared_with", ["bo"]), ("to", ["bo"]), ("not_private", False), ("Entwurf", "ja"),
        ("folder", "Private"), ("collection", {"isPublic": False}), ("comments", [{"private": True}]),
        ("tags", [{"name": "x", "audience": "me"}]), ("privacy", {"level": 3}), ("login_required", True),
        ("state", "Intern"), ("state", "Archived"),
        ("state", "In Review"), ("status", "archived"), ("friendsonly", True),
        ("isactive", 0), ("do_not_share", 1), ("nopublish", 1), ("can_view", ["bo"]), ("read_access", "team"),
        ("share_with", "bo"), ("display", "none"), ("view", "owner"), ("members", True), ("pvt", 1),
        ("flags", "pinned,private"), ("kind", "privatePost"), ("kind", "черновик"), ("kind", "do not share"),
        ("time", {"private": True}), ("required_role", "editor"), ("link_disabled", True),
        ("link_access", "team"), ("stage", "review"), ("publication_date", "2999-01-01"),
        ("publish_time", 32_000_000_000), ("pubdate", "12/25/2999"), ("releaseDate", "1 May 2999"),
        ("go_live_at", "2999-01-01T00:00:00Z"), ("published", "Spring 2099"), ("deleted_time", 1600000000),
    ],
)  # fmt: skip
def test_a_field_that_may_be_a_mark_stops_the_reading(name, value):
    with pytest.raises(InputError, match=f"line 2: the field '{name}.* --privacy"):
        posts(lines({"item": "1"}, {name: value}))
    assert len(posts(lines({"item": "1"}, {name: value}), privacy=[f"harmless:{name}"])) == 2


@pytest.mark.parametrize(
    "text",
    [
        f"url,draft\n{LINK},true\n",
        f'<DT><A HREF="{LINK}" DRAFT="true">A</A>',
        f'<DT><H3 DRAFT="true">F</H3><DL><DT><A HREF="{LINK}">A</A></DL>',
        f"@misc{{a, url = {{{LINK}}}, draft = {{true}}}}",
        f'<posts><post href="{LINK}" draft="true"/></posts>',
        f'<posts draft="true"><post href="{LINK}"/></posts>',
        f'<posts><post href="{LINK}"><draft>true</draft></post></posts>',
        f'<DL><DT DRAFT="true"><A HREF="{LINK}">A</A></DL>',
        f'<DL DRAFT="true"><DT><A HREF="{LINK}">A</A></DL>',
        '<posts><row Id="1" PostTypeId="1" OwnerUserId="9" Draft="true"/></posts>',
        json.dumps({"posts": [{"url": LINK}], "draft": True}),
    ],
)
def test_every_format_with_named_fields_is_examined(text):
    with pytest.raises(InputError, match="--privacy") as refusal:
        posts(text, public=True)
    field = str(refusal.value).split("'")[1]
    assert field.lower().endswith("draft")
    assert one(text, public=True, privacy=[f"private:{field}=yes"]).private
    assert one(text).private  # Nothing is public without `public`, so there is nothing to settle.


def test_harmless_fields_are_only_listed():
    fields = {
        "id": 7, "score": 0, "author": "Secret Squirrel", "publisher": "Reed", "published_at": "2020-09-13",
        "publication_year": 2019, "http_status": 404, "category": "Private equity",
        "topic": "privacy", "share_count": 0, "last_access": "2020-09-13", "display_name": "",
        "archived": True,
        "deleted_at": None, "public_id": "x1", "status": "unread", "stats": {"views": 3}, "assigned_to": "bo",
        "comments_enabled": False, "open_graph": {"width": 0}, "reading_status": "x", "job_status": "200 OK",
        "book_status": "to-read", "notifications_enabled": True, "links": [{"rel": "self"}], "role": "owner",
        "spam_score": 0.1, "followers": 1, "quote": "Friends, Romans", "country": "ME", "read_state": 2,
        "publication_date": "2020-09-13", "publish_time": 1600000000, "release": "1.2", "due": "2999-01-01",
    }  # fmt: skip
    (post,), reading = read(lines(fields))
    assert (post.private, reading.unread) == (False, list(fields))


def test_a_tag_object_may_mark_its_tag_private():
    tags = [{"name": "tea", "id": 1}, {"name": "gift", "private": True}, {"name": "ink", "scope": "me"}]
    assert one(lines({"tags": tags}), privacy=["private:tags.scope=me"]).public_tags == ("tea",)


@pytest.mark.parametrize(
    ("rules", "private"),
    [
        (["private:meta.stage=draft,b"], [False, True, True, False]),
        (["private:meta.stage=*"], [True, True, True, False]),
        (["public:meta.stage=a"], [False, True, True, True]),
        (["private:meta.stage=b", "harmless:meta"], [False, True, False, False]),
    ],
)
def test_a_rule_says_what_a_field_means(rules, private):
    records = [{"item": stage, "meta": {"stage": stage}} for stage in ("a", "b", "draft")]
    assert [post.private for post in posts(lines(*records, {}), privacy=rules)] == private


def test_a_rule_does_not_settle_a_value_that_it_overlooks():
    with pytest.raises(InputError, match="'post_status' is 'draft'"):
        posts(lines({"post_status": "draft"}), privacy=["private:post_status=private"])


@pytest.mark.parametrize("options", [{"privacy": ["public:level=1"]}, {"columns": {"public": "level"}}])
def test_a_named_mark_need_be_in_only_one_file(options):
    got = together("user,item,level\na,1,1\na,2,0\n", "user,item,tag\na,1,x\na,2,y\n", **options)
    assert [(post.tags, post.private) for post in got] == [(("x",), False), (("y",), True)]


def test_a_mistyped_rule_is_refused():
    with pytest.raises(InputError, match="no record has the field 'levle'"):
        posts(lines({"level": 3}), privacy=["private:levle=3"])
    with pytest.raises(InputError, match="a privacy rule is"):
        read_posts("absent.csv", privacy=["level"])


@pytest.mark.parametrize("attribute", ["PRIVATE", "hidden"])
def test_an_html_attribute_without_a_value_is_a_mark(attribute):
    assert one(f'<DL><DT><A HREF="{LINK}" {attribute}>A</A></DL>', public=True).private
