"""Counting, relating and merging tags."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from tagrec_es import EncoderError, InputError, Post, Tag, TagInfo
from tagrec_es.stores import ingest
from tests.stores.site import store_of

FILLER = [f"{n:03}{'x' * 97}" for n in range(80)]
"""These tags fill exactly the bytes that are indexed."""


def stored(rec):
    return {(post.user, post.item): post for post in rec.posts()}


def names(infos):
    return [info.tag for info in infos]


def test_counts_are_exact_and_leave_out_what_is_private(rec):
    rng = random.Random(3)
    pool = ["C", "C++", "C#", "a b", " ", "*", 'say "x"', "nul\0", "日本語", "tag:*", *map(str, range(30))]
    posts = [
        Post(f"u{rng.randrange(9)}", f"i{n}", tags, private=n % 7 == 0, private_tags=tags[: n % 3])
        for n in range(1_200)
        for tags in [rng.sample(pool, n % 5)]
    ]
    posts += [Post("u1", "long", [*FILLER, "beyond", "hidden"], private_tags=["hidden"])]
    posts += [Post("u1", "long and private", [*FILLER, "beyond"], private=True)]
    rec.add(posts)
    for user in (None, "u1"):
        uses = [(t, p.user) for p in posts for t in (p.tags * (p.user == user) if user else p.public_tags)]
        on_posts, people = Counter(tag for tag, _ in uses), Counter(tag for tag, _ in set(uses))
        expected = [TagInfo(tag, on_posts[tag], people[tag]) for tag in on_posts]
        assert rec.tags(user) == sorted(expected, key=lambda info: (-info.users, -info.posts, info.tag))
    assert rec.tags("nobody") == []


def test_people_decide_the_order_and_the_spelling(rec):
    rec.add(Post("loud", f"i{n}", ["PYTHON", "spam"]) for n in range(9))
    rec.add(Post(user, "i", ["Python", "django"]) for user in ("ann", "bob"))
    rec.add([Post("ann", "j", ["python"]), Post("cy", "j", ["python"], private=True)])
    assert rec.tags() == [TagInfo("Python", 12, 3), TagInfo("django", 2, 2), TagInfo("spam", 9, 1)]
    assert rec.tags("loud")[0] == TagInfo("PYTHON", 9, 1)
    assert rec.related_tags("python") == [TagInfo("django", 2, 2), TagInfo("spam", 9, 1)]
    assert rec.related_tags("spam") == [TagInfo("Python", 9, 1)]


def test_a_tag_that_is_on_everything_is_not_the_most_related(rec):
    rec.add(Post("ann", f"p{n}", ["python", "todo", *["django"] * (n < 3)]) for n in range(6))
    rec.add(Post("ann", f"o{n}", ["todo"]) for n in range(60))
    rec.add([Post("ann", "wide", ["python", *map(str, range(450))])])
    assert rec.related_tags("Python", limit=2) == [TagInfo("django", 3, 1), TagInfo("todo", 6, 1)]
    assert len(rec.related_tags("python", user="ann", limit=1_000)) == 452
    assert rec.related_tags("python", limit=0) == rec.related_tags("pyth") == rec.related_tags("") == []


def test_related_and_duplicate_tags_keep_private_things_private(rec):
    rec.add(
        [
            Post("ann", "a", ["monad", "monads", "haskell"], private_tags=["monads"]),
            Post("ann", "b", ["haskell", "secret"], title="mortality", private=True),
            Post("bob", "c", ["morality"]),
            Post("cy", "c", ["morality", "mortality"]),
        ]
    )
    assert names(rec.related_tags("haskell")) == ["monad"]
    assert rec.related_tags("secret") == rec.related_tags("haskell", user="bob") == []
    assert sorted(names(rec.related_tags("haskell", user="ann"))) == ["monad", "monads", "secret"]
    assert rec.duplicate_tags("ann") == [[TagInfo("monad", 1, 1), TagInfo("monads", 1, 1)]]
    assert list(map(names, rec.duplicate_tags())) == [["morality", "mortality"]]
    rec.add([Post("ann", "b", title="mortality")])
    assert rec.duplicate_tags() == []


def test_the_vocabulary_informs_related_and_duplicate_tags(rec):
    rec.save_vocabulary([Tag("JavaScript", aliases=["js"]), Tag("ifttt", blocked=True)])
    assert rec.tags() == rec.duplicate_tags() == []
    rec.add([Post("ann", "a", ["js", "web", "ifttt"]), Post("bob", "a", ["javascript", "js", "web"])])
    assert rec.related_tags("web") == [TagInfo("JavaScript", 2, 2)]
    assert rec.related_tags("JavaScript") == rec.related_tags("js") == [TagInfo("web", 2, 2)]
    assert rec.duplicate_tags() == [[TagInfo("JavaScript", 1, 1), TagInfo("js", 2, 2)]]


def test_a_merge_changes_public_tags_and_nothing_else(rec):
    whole = Post("ann", "1", ["z", "JS", "a", "es6"], "Title", "Text", 1e9, url="https://example.org/")
    cases = [
        (whole, replace(whole, tags=["z", "JavaScript", "a"])),
        (Post("ann", "2", ["js", "javascript"], time=None), Post("ann", "2", ["javascript"], time=None)),
        (
            Post("ann", "3", ["js", "a", "javascript"], time=3, private_tags=["javascript"]),
            Post("ann", "3", ["JavaScript", "a"], time=3),
        ),
        (
            Post("bob", "4", ["es6", "js"], time=4, private_tags=["es6"]),
            Post("bob", "4", ["es6", "JavaScript"], time=4, private_tags=["es6"]),
        ),
        (Post("bob", "5", [*FILLER, "js"], time=5), Post("bob", "5", [*FILLER, "JavaScript"], time=5)),
    ]
    untouched = [
        Post("ann", "6", ["js"], time=6, private=True),
        Post("ann", "7", ["js", "b"], time=7, private_tags=["js"]),
        Post("ann", "8", ["jsx", "javascript"], "js", time=8),
    ]
    rec.add([before for before, _ in cases] + untouched)
    original = stored(rec)
    assert rec.merge_tags(["js", "ES6"], "JavaScript", dry_run=True) == 5
    assert stored(rec) == original
    assert rec.merge_tags(["js", "ES6"], "JavaScript") == 5
    assert set(rec.posts()) == {after for _, after in cases} | set(untouched)
    assert rec.merge_tags(["js", "ES6"], "JavaScript") == 0
    assert "js" not in [suggestion.tag for suggestion in rec.suggest_tags(prefix="j")]


def test_a_users_merge_takes_their_private_tags_and_nobody_elses(rec):
    others = Post("bob", "1", ["js"], time=1)
    rec.add(
        [
            others,
            Post("ann", "1", ["javascript", "js"], time=1, private_tags=["js"]),
            Post("ann", "2", ["js"], time=2, private=True),
            Post("ann", "3", ["js"], time=3),
        ]
    )
    assert rec.merge_tags(["js"], "javascript", user="ann") == 3
    assert set(rec.posts()) == {
        others,
        Post("ann", "1", ["javascript"], time=1, private_tags=["javascript"]),
        Post("ann", "2", ["javascript"], time=2, private=True),
        Post("ann", "3", ["javascript"], time=3),
    }


@pytest.mark.parametrize(
    ("other", "is_private"),
    [
        (Post("eve", "b", ["job-hunt"], private=True), True),
        (Post("eve", "b", ["Job-Hunt"], private_tags=["job-hunt"]), True),
        (Post("eve", "b", ["job hunt"], private=True), True),
        (Post("eve", "b", ["quitting"], private=True), True),
        (Post("eve", "b", ["job-hunt"]), False),
        (Post("eve", "b", ["other"], private=True), False),
        (Post("bob", "b", ["job-hunt"], private=True), False),
    ],
)
def test_a_users_merge_keeps_its_target_private_where_retag_does(rec, other, is_private):
    post = Post("eve", "a", ["cv", "career", "pay"], time=1, private_tags=["pay"])
    rec.add([post, other])
    rec.save_vocabulary([Tag("resigning", aliases=["quitting", "job-hunt"])] * ("quitting" in other.tags))
    assert rec.merge_tags(["career"], "job-hunt", user="eve", dry_run=True) == 1
    assert rec.merge_tags(["career"], "job-hunt", user="eve") == 1
    merged = stored(rec)["eve", "a"]
    assert merged.tags == ("cv", "job-hunt", "pay")
    assert merged.public_tags == (("cv",) if is_private else ("cv", "job-hunt"))
    rec.add([post])
    assert rec.retag("eve", "a", merged.tags)
    assert stored(rec)["eve", "a"].public_tags == merged.public_tags


def test_a_users_merge_goes_by_what_was_private_when_it_began(rec, monkeypatch):
    monkeypatch.setattr(ingest, "_BATCH_POSTS", 2)
    rec.add(Post("eve", f"hidden{n}", ["career"], time=n, private=True) for n in range(150))
    rec.add(Post("eve", f"open{n}", ["career"], time=200 + n) for n in range(5))
    assert rec.merge_tags(["career"], "work", user="eve") == 155
    assert rec.merge_tags(["work"], "Work", user="eve") == 155
    assert rec.tags() == [TagInfo("Work", 5, 1)]


@pytest.mark.parametrize(
    ("tags", "into", "changed", "after", "private"),
    [
        (["career"], "job", 1, ["cv", "job"], []),
        (["job"], "career", 0, ["JOB", "cv", "career"], ["JOB"]),
        (["job", "career"], "work", 1, ["JOB", "cv", "work"], ["JOB"]),
    ],
)
def test_a_merge_for_the_whole_site_keeps_a_public_tag_public(rec, tags, into, changed, after, private):
    rec.add([Post("eve", "a", ["JOB", "cv", "career"], time=1, private_tags=["JOB"])])
    assert rec.merge_tags(tags, into, dry_run=True) == rec.merge_tags(tags, into) == changed
    assert list(rec.posts()) == [Post("eve", "a", after, time=1, private_tags=private)]
    assert set(rec.tags()) == {TagInfo("cv", 1, 1), TagInfo(into, 1, 1)}


def test_merges_for_the_whole_site_give_strangers_what_a_site_without_private_tags_would(open_recommender):
    rng, rec, twin = random.Random(0), open_recommender(), open_recommender("twin")
    pool = ["job", "Job", "JOB", "career", "Career", "job-hunt", "jobhunt", "cv", "pay", "work", "boss"]

    def public_part(posts):
        return {replace(post, tags=post.public_tags, private_tags=()) for post in posts if not post.private}

    def seen(site):
        shown = [(result.item, result.tags) for result in site.recommend_items(method="popular", limit=99)]
        return public_part(site.posts()), site.tags(), site.related_tags("job"), shown

    for _ in range(6):
        posts = [
            Post(f"u{n % 5}", f"i{n % 8}", tags, time=n, private=n % 9 == 0, private_tags=hidden)
            for n in range(40)
            for tags in [rng.sample(pool, 4)]
            for hidden in [rng.sample(tags, rng.randrange(3))]
        ]
        rec.add(posts)
        twin.add(public_part(posts))
        tags, into = rng.sample(pool, rng.randint(1, 3)), rng.choice(pool)
        for dry_run in (True, False):
            changed = rec.merge_tags(tags, into, dry_run=dry_run)
            assert changed == twin.merge_tags(tags, into, dry_run=dry_run) > 0
        assert seen(rec) == seen(twin)


def test_a_rename_may_change_only_the_case_and_takes_any_text(rec):
    odd = ['"* OR \\', "nul\0", "Straße"]
    rec.add([Post("ann", "1", ["github", *odd]), Post("bob", "1", ["GitHub", "C", "C++"])])
    assert rec.merge_tags(["github"], "GitHub") == 1
    assert [rec.merge_tags([tag.upper()], f"<{tag}>") for tag in odd] == [1, 1, 1]
    assert rec.merge_tags(["c"], "c-lang") == 1
    assert {post.tags for post in rec.posts()} == {
        ("GitHub", *(f"<{tag}>" for tag in odd)),
        ("GitHub", "c-lang", "C++"),
    }


def test_a_merge_undoes_nothing_that_happens_after_it_has_read_the_posts(open_recommender, monkeypatch):
    rec, other = open_recommender(), open_recommender()
    rec.add([Post("ann", str(n), ["js"], time=n) for n in range(5)] + [Post("bob", "0", ["js"])])
    found = store_of(rec).posts_with_tags

    def overtaken(*arguments):
        posts = list(found(*arguments))
        other.add([Post("ann", "1", ["js", "new"], "Edited", time=1), Post("ann", "2", ["other"], time=2)])
        other.add([Post("ann", "3", ["js"], time=3, private=True)])
        other.remove("ann", "4")
        other.forget("bob")
        return posts

    monkeypatch.setattr(store_of(rec), "posts_with_tags", overtaken)
    assert rec.merge_tags(["js"], "javascript") == 2
    assert set(rec.posts()) == {
        Post("ann", "0", ["javascript"], time=0),
        Post("ann", "1", ["javascript", "new"], "Edited", time=1),
        Post("ann", "2", ["other"], time=2),
        Post("ann", "3", ["js"], time=3, private=True),
    }


def test_no_call_creates_the_namespace_and_bad_arguments_are_named(rec):
    assert rec.tags() == rec.related_tags("a") == rec.duplicate_tags() == []
    assert rec.merge_tags(["a"], "b") == rec.merge_tags(["a"], "b", dry_run=True) == 0
    assert not rec.exists()
    for tags, into, user, message in [
        ("js", "b", None, "not one string"),
        ([], "b", None, "at least one tag"),
        (["a"], "", None, "into is empty"),
        (["a"], "b" * 2_001, None, "the limit is 2,000"),
        (["a"], "b", "", "user is empty"),
    ]:
        with pytest.raises(InputError, match=message):
            rec.merge_tags(tags, into, user=user)


def test_a_merge_needs_no_model_and_keeps_the_vectors(open_recommender, encoder, tmp_path):
    rec = open_recommender(encoder=encoder)
    rec.add([Post("ann", "1", ["films"], "A western"), Post("bob", "1", ["movies"], "A western")])
    assert list(map(names, rec.duplicate_tags())) == [["films", "movies"]]
    without_model = open_recommender(encoder=str(tmp_path / "missing"))
    with pytest.raises(EncoderError):
        without_model.duplicate_tags()
    assert without_model.merge_tags(["movies"], "films") == 1
    assert rec.tags() == [TagInfo("films", 2, 2)]
    assert not [problem for problem in rec.status().problems if "vector" in problem]
