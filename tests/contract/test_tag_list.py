"""What a site's own list of tags, and the tags in `allow`, do to suggestions."""

import io
from dataclasses import replace

import pytest

from tagrec_es import InputError, Post, Tag
from tagrec_es.readers.vocabulary import read_vocabulary
from tests.contract.helpers import TAG_METHODS, suggested

HELP_DESK = [
    Tag("Billing", "Invoices, refunds and payment methods", aliases=["charges"]),
    Tag("login-problems", "Passwords and locked accounts"),
    Tag("shipping"),
    Tag("ifttt", aliases=["via-ifttt"], blocked=True),
]
TITLE = "Python packaging"


def reasons(rec, **asked):
    return {found.tag: list(map(str, found.reasons)) for found in rec.suggest_tags(**asked)}


@pytest.fixture
def site(rec):
    rec.add(
        [
            *(Post(f"u{n}", f"a{n}", ["python", "ifttt"], TITLE, time=n) for n in range(6)),
            *(Post(f"v{n}", f"b{n}", ["py", "wheels", "via-ifttt"], TITLE, time=n) for n in range(3)),
            Post("u0", "c", ["ifttt"], TITLE, time=9),
        ]
    )
    return rec


def test_a_list_serves_a_site_without_posts(rec, open_recommender):
    rec.save_vocabulary(HELP_DESK)
    other = open_recommender()
    assert reasons(other, title="Billing question") == {"Billing": ["the post mentions it"]}
    assert reasons(other, title="Double charges") == {"Billing": ["the post mentions “charges”"]}
    assert reasons(other, title="I want a refund") == {"Billing": ["its description mentions “refunds”"]}
    assert reasons(other, title="Slow login") == {"login-problems": ["the post mentions “login”"]}
    assert reasons(other, prefix="ch") == {"Billing": ["it is on the list of tags"]}
    assert suggested(other, prefix="pro") == ["login-problems"]
    assert suggested(other, title="Shipping and billing", tags=["charges"]) == ["shipping"]
    assert all(0 < found.score < 1 for found in other.suggest_tags(title="Shipping and billing"))
    for nothing in ({"title": ""}, {"title": "qwzx vvk"}, {"title": "Via ifttt"}, {"prefix": "if"}):
        assert suggested(other, **nothing) == []
    assert (
        suggested(other, title="Billing", min_users=1)
        == suggested(other, title="Billing", only_mine=True)
        == []
    )


def test_an_allowed_tag_needs_no_post_and_no_namespace(rec):
    asked = {"title": "Billing question", "allow": ["Billing", "shipping", ""]}
    missing = rec.suggest_tags(**asked)
    assert ([found.tag for found in missing], rec.exists()) == (["Billing"], False)
    assert suggested(rec, prefix="sh", allow=asked["allow"]) == ["shipping"]
    assert suggested(rec, title="Late fees", allow=["billing"], aliases={"fees": "billing"}) == ["billing"]
    rec.save_vocabulary([])
    assert rec.suggest_tags(**asked) == missing
    rec.add([Post("ada", "1", ["cats"], "A question about cats")])
    assert suggested(rec, **asked) == ["Billing"]


def test_every_method_follows_the_saved_aliases_and_blocks(site):
    asked = {"user": "v0", "item": "a0", "title": TITLE}
    site.save_vocabulary([Tag("Python", aliases=["py"]), HELP_DESK[-1]])
    for method in TAG_METHODS:
        found = suggested(site, method=method, **asked)
        assert "Python" in found, method
        assert set(found) <= {"Python", "wheels"}, method
    assert site.suggest_tags(title=TITLE, method="autotag")[0].score == 9
    site.save_vocabulary(["wheels"], closed=True)
    for method in TAG_METHODS:
        assert suggested(site, method=method, new_tags=True, **asked) == ["wheels"], method


def test_no_option_brings_a_blocked_tag_back_or_fails_on_a_saved_alias(site):
    site.save_vocabulary([Tag("python", aliases=["py"]), Tag("wheels", aliases=["whl"]), HELP_DESK[-1]])
    for options in (
        {"allow": ["ifttt", "via-ifttt"]},
        {"prefix": "ifttt"},
        {"aliases": {"ifttt": "robot", "via-ifttt": "robot"}, "allow": ["robot"]},
        {"aliases": {"python": "ifttt"}, "deny": ["wheels"]},
    ):
        assert suggested(site, title=f"{TITLE} by ifttt", **options) == [], options
    plain = site.suggest_tags(title=TITLE)
    assert site.suggest_tags(title=TITLE, aliases={"python": "py"}) == plain
    assert site.suggest_tags(title=TITLE, aliases={"py": "snake"}) == plain
    assert suggested(site, title=TITLE, allow=["py"]) == ["python"]
    assert len(suggested(site, title=TITLE, aliases={"python": "whl", "wheels": "py"})) == 1
    [merged, _] = site.suggest_tags(title=TITLE, method="autotag", aliases={"python": "Snake"})
    assert (merged.tag, merged.score) == ("Snake", 9)


def test_the_lists_spelling_yields_only_to_the_users_own(site):
    site.add([Post("w", "d", ["webdesign"], "Web design")])
    site.save_vocabulary(["PYTHON", "Web-Design"])
    assert suggested(site, title=TITLE, allow=["python"]) == ["PYTHON"]
    assert suggested(site, title=TITLE, allow=["python"], user="u1") == ["python"]
    assert suggested(site, title="Web design") == ["Web-Design"]


@pytest.mark.parametrize("closed", [False, True])
def test_a_listed_name_with_other_separators_is_an_alias(rec, closed):
    rec.add(Post(f"u{n}", str(n), ["machine learning", "to_read"], "Gradient descent") for n in range(8))
    rec.save_vocabulary(["machine-learning", Tag("to-read", blocked=True)], closed=closed)
    assert suggested(rec, title="Gradient descent") == ["machine-learning"]
    assert suggested(rec, title="Gradient descent", deny=["machine learning"]) == []
    assert rec.recommend_items("newcomer")[0].tags == ("machine-learning",)


@pytest.mark.parametrize(
    ("listed", "used"),
    [
        (Tag("opensource"), "open-source"),
        (Tag("x86-64"), "x86_64"),
        (Tag("machine-learning-ops"), "machine learning-ops"),
        (Tag("career", aliases=["job-hunt"]), "job_hunt"),
    ],
)
def test_any_separators_count_as_the_lists_and_keep_a_tag_private(rec, listed, used):
    rec.add([Post("ada", "1", [used], TITLE, private_tags=[used]), Post("ada", "2", title=TITLE)])
    rec.save_vocabulary([listed])
    for method in (None, "star"):
        assert suggested(rec, user="ada", title=TITLE, method=method) == [listed.name]
    rec.tag_backlog("ada", apply=True, min_score=0)
    assert (rec.tags(), len(rec.tags("ada"))) == ([], 2)
    rec.save_vocabulary([replace(listed, blocked=True)])
    assert suggested(rec, user="ada", title=TITLE) == suggested(rec, user="ada", prefix=used[0]) == []


def test_a_private_tag_that_is_respelt_on_its_post_stays_private(rec):
    rec.add(
        [
            Post("ada", "1", ["mentalhealth"]),
            Post("ada", "2", ["mental_health"], private_tags=["mental_health"]),
        ]
    )
    rec.save_vocabulary(["mental-health"])
    rec.retag("ada", "2", ["mental-health"])
    assert [post.public_tags for post in rec.posts("ada") if post.item == "2"] == [()]


def test_a_closed_list_that_is_read_and_saved_again_stays_closed(rec):
    rec.save_vocabulary(["billing"], closed=True)
    (tags := rec.vocabulary()).append(Tag("shipping"))
    rec.save_vocabulary(tags)
    assert (len(rec.vocabulary()), rec.vocabulary().closed) == (2, True)
    rec.save_vocabulary(tags, closed=False)
    assert not rec.vocabulary().closed


@pytest.mark.parametrize("closed", [True, False])
def test_a_list_that_does_not_say_stays_as_open_or_closed_as_it_was(rec, open_recommender, closed):
    rec.save_vocabulary(["returns", "billing"], closed=not closed)
    assert rec.vocabulary().closed is not closed
    open_recommender().save_vocabulary(["returns", "billing"], closed=closed)
    edits = [
        (lambda: ["returns", "login"], ["returns", "login"]),
        (lambda: rec.vocabulary() + [Tag("billing")], ["returns", "login", "billing"]),  # noqa: RUF005
        (lambda: sorted(rec.vocabulary(), key=lambda tag: tag.name), ["billing", "login", "returns"]),
        (lambda: rec.vocabulary()[1:], ["login", "returns"]),
        (lambda: (tag for tag in rec.vocabulary() if tag.name != "login"), ["returns"]),
        (lambda: read_vocabulary(io.BytesIO(b"shipping\n")), ["shipping"]),
    ]
    for edit, names in edits:
        rec.save_vocabulary(edit())
        assert ([tag.name for tag in rec.vocabulary()], rec.vocabulary().closed) == (names, closed)


def test_a_list_that_says_that_it_is_open_opens_a_closed_one(rec):
    rec.save_vocabulary(["billing"])
    earlier = rec.vocabulary()
    rec.save_vocabulary(["shipping"], closed=True)
    rec.save_vocabulary(earlier)
    assert (rec.vocabulary(), rec.vocabulary().closed) == ([Tag("billing")], False)


def test_a_closed_list_that_was_deleted_does_not_close_the_next(rec):
    rec.save_vocabulary(["billing"], closed=True)
    with pytest.raises(InputError, match="closed list needs a tag"):
        rec.save_vocabulary([Tag("spam", blocked=True)])
    assert rec.vocabulary() == [Tag("billing")]
    rec.save_vocabulary([])
    rec.save_vocabulary(["shipping"])
    assert (rec.vocabulary(), rec.vocabulary().closed) == ([Tag("shipping")], False)


def test_a_users_first_posts_do_not_drown_a_listed_tag_that_the_title_names(rec):
    rec.save_vocabulary([*HELP_DESK, "android", "privacy"])
    titles = "Wrong amount", "Card declined", "Paid twice"
    rec.add(Post("agent", title, ["Billing"], title) for title in titles)
    rec.add([Post("somebody", "1", ["privacy"], "Who sees this?")])
    for title, tag in (("Android app", "android"), ("Slow login", "login-problems"), ("Privacy", "privacy")):
        found = rec.suggest_tags(user="agent", title=title)
        assert tag in [one.tag for one in found]
        assert all(one.score < 0.5 for one in found if one.tag == "Billing")


def test_a_list_leaves_the_scores_of_the_tags_that_it_does_not_match(site):
    before = site.suggest_tags(title=TITLE, user="u1")
    site.save_vocabulary([*HELP_DESK[:3], "wheels"])
    assert site.suggest_tags(title=TITLE, user="u1") == before


def test_a_description_still_counts_once_a_post_has_the_tag(rec):
    rec.save_vocabulary(HELP_DESK)
    rec.add([Post("ada", "1", ["billing"], "Wrong amount"), Post("bo", "2", ["shipping"], "Late parcel")])
    assert suggested(rec, title="Where is my refund?")[0] == "Billing"


def test_a_backlog_follows_the_list_and_keeps_a_private_alias_private(site):
    site.add([Post("ada", "old", ["py"], TITLE, private_tags=["py"]), Post("ada", "bare", title=TITLE)])
    site.save_vocabulary([Tag("python", aliases=["py"]), HELP_DESK[-1]])
    site.tag_backlog("ada", apply=True, min_score=0, limit=1)
    [post] = [post for post in site.posts("ada") if post.item == "bare"]
    assert post.tags == post.private_tags == ("python",)


def test_a_list_of_the_tags_in_use_changes_nothing_on_a_grown_site(rec):
    tags = ["air-travel", "rail-travel", "visas", "hand-luggage"]
    rec.add(Post(f"u{n % 9}", str(n), [tags[n % 4]], f"word{n % 4} other{n}", time=n) for n in range(250))
    titles = ["Travel with word2", "Lost luggage", "Visas by rail"]
    before = [rec.suggest_tags(title=title, now=300) for title in titles]
    rec.save_vocabulary(tags)
    assert [rec.suggest_tags(title=title, now=300) for title in titles] == before
    rec.save_vocabulary([*tags, "lost-property"])
    assert suggested(rec, title="Lost luggage") == ["lost-property"]
