"""Counting, relating, merging and removing tags."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from tagrec_es import EncoderError, InputError, MergePreview, Post, PostsRefusedError, Tag, TagChange, TagInfo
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
    assert rec.remove_tags(["a"]) == rec.remove_tags(["a"], user="ann", dry_run=True) == 0
    assert rec.preview_merge(["a"], "b") == MergePreview()
    assert not rec.exists()
    for tags, into, user, message in [
        ("js", "b", None, "not one string"),
        ([], "b", None, "at least one tag"),
        (["a"], "", None, "into is empty"),
        (["a"], None, None, "into must be a string"),
        (["a"], "b" * 2_001, None, "the limit is 2,000"),
        (["a"], "b", "", "user is empty"),
    ]:
        with pytest.raises(InputError, match=message):
            rec.merge_tags(tags, into, user=user)
    with pytest.raises(InputError, match="not one string"):
        rec.remove_tags("js")
    with pytest.raises(InputError, match="children must be True or False"):
        rec.merge_tags(["a"], "b", children="no")
    with pytest.raises(InputError, match="not removed"):
        rec.preview_merge(["a"], None, children=True)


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


def test_a_removal_takes_the_tags_that_the_caller_sees_and_nothing_else(rec):
    whole = Post(
        "ann", "1", ["z", "Imported", "imported/x"], "Title", "Text", 1e9, url="https://example.org/"
    )
    private = Post("ann", "2", ["imported"], time=2, private=True)
    mixed = Post("ann", "3", ["old", "imported"], time=3, private_tags=["imported"])
    long = Post("bob", "4", [*FILLER, "imported"], time=4)
    rec.add([whole, private, mixed, long])
    assert rec.preview_merge(["IMPORTED"], None) == MergePreview(
        2, (TagChange("Imported", None, 1), TagChange("imported", None, 1))
    )
    assert rec.remove_tags(["IMPORTED"], dry_run=True) == rec.remove_tags(["IMPORTED"]) == 2
    rest = {replace(whole, tags=["z", "imported/x"]), replace(long, tags=FILLER)}
    assert set(rec.posts()) == rest | {private, mixed}
    assert rec.remove_tags(["imported"]) == rec.remove_tags(["imported", "old"], user="bob") == 0
    assert rec.remove_tags(["imported"], user="ann") == 2
    assert set(rec.posts()) == rest | {replace(private, tags=[]), Post("ann", "3", ["old"], time=3)}
    assert names(rec.suggest_tags(prefix="imp", user="ann")) == ["imported/x"]


@pytest.mark.parametrize(
    ("tags", "into", "before", "after"),
    [
        (
            "garden",
            "yard",
            "GARDEN/Roses/red garden gardening a/garden",
            "yard/Roses/red yard gardening a/garden",
        ),
        ("garden", "yard", "garden/roses b Yard/Roses", "Yard/Roses b"),
        ("garden", "Garden", "garden/roses GARDEN", "Garden/roses Garden"),
        ("MASSE", "size", "Maße/Höhe", "size/Höhe"),
        ("a", "a/x", "a a/b a/x/c a/xy", "a/x a/x/b a/x/c a/x/xy"),
        ("a", "a/x/y", "a/x A/X/y", "a/x/y/x A/X/y"),
        ("a/b", "a", "a/b/c a/b/b/d A/e a/b/b", "a/c a/d A/e a"),
        ("a a/b", "c", "a/b/d a/e", "c/d c/e"),
        ("a a/x/y", "a/x", "a/y/z", "a/x/z"),
        ("a*", "b", "a*/c ab/c", "b/c ab/c"),
    ],
)
def test_children_move_with_their_parent_and_only_once(rec, tags, into, before, after):
    rec.add([Post("ann", "1", before.split())])
    assert [rec.merge_tags(tags.split(), into, children=True) for _ in range(2)] == [1, 0]
    assert stored(rec)["ann", "1"].tags == tuple(after.split())


def test_children_move_only_on_request_and_are_found_beyond_the_indexed_tags(rec):
    rec.add([Post("ann", "1", [*FILLER, "garden/roses"]), Post("bob", "1", ["garden/herbs"])])
    assert rec.merge_tags(["garden"], "yard") == 0
    assert rec.merge_tags(["garden", *map(str, range(999))], "yard", children=True) == 2
    assert {post.tags[-1] for post in rec.posts()} == {"yard/roses", "yard/herbs"}


def test_private_children_move_only_for_their_owner_and_stay_private(rec):
    hidden = ["garden/hemp", "yard/roses"]
    private = Post("ann", "2", ["garden/shed"], time=2, private=True)
    rec.add([Post("ann", "1", ["garden/roses", *hidden], time=1, private_tags=hidden), private])
    assert rec.preview_merge(["garden"], "yard", children=True) == MergePreview(
        1, (TagChange("garden/roses", "yard/roses", 1),)
    )
    assert rec.merge_tags(["garden"], "yard", children=True) == 1
    assert set(rec.posts()) == {
        Post("ann", "1", ["yard/roses", "garden/hemp"], time=1, private_tags=["garden/hemp"]),
        private,
    }
    assert rec.merge_tags(["garden"], "yard", user="ann", children=True) == 2
    assert set(rec.posts()) == {
        Post("ann", "1", ["yard/roses", "yard/hemp"], time=1, private_tags=["yard/hemp"]),
        replace(private, tags=["yard/shed"]),
    }


@pytest.mark.parametrize(
    ("private", "public", "shown"),
    [
        ("job-hunt/cv", "other", ["job-hunt/pay"]),
        ("job hunt", "other", []),
        ("job-hunt", "job-hunt/news", ["job-hunt/cv", "job-hunt/pay"]),
    ],
)
def test_a_child_publishes_no_private_name(rec, private, public, shown):
    rec.add([Post("eve", "a", ["career/cv", "career/pay"]), Post("eve", "b", [private], private=True)])
    rec.add([Post("eve", "c", [public])])
    assert rec.merge_tags(["career"], "job-hunt", user="eve", children=True) == 1
    assert stored(rec)["eve", "a"].tags == ("job-hunt/cv", "job-hunt/pay")
    assert list(stored(rec)["eve", "a"].public_tags) == shown


def test_a_child_that_would_be_too_long_is_reported_and_holds_up_no_other_post(rec):
    long = Post("eve", "1", ["a", "a/" + "x" * 1_998], time=1)
    rec.add([long, Post("ann", "1", ["a/b"], time=1)])
    assert rec.preview_merge(["a"], "aa", children=True) == MergePreview(1, (TagChange("a/b", "aa/b", 1),), 1)
    with pytest.raises(PostsRefusedError, match="more than 2,000 characters") as raised:
        rec.merge_tags(["a"], "aa", children=True)
    assert (raised.value.stored, [refusal.post for refusal in raised.value.refused]) == (1, [long])
    assert set(rec.posts()) == {long, Post("ann", "1", ["aa/b"], time=1)}


def test_children_and_removals_go_by_each_post_as_it_is_when_it_is_written(open_recommender, monkeypatch):
    rec, other = open_recommender(), open_recommender()
    rec.add(Post("ann", str(n), ["a/b", "c"], time=n) for n in range(3))
    edits = [Post("ann", "0", ["a/new", "c"], time=0), Post("ann", "1", ["a/" + "x" * 1_998], time=1)]
    found = store_of(rec).posts_with_tags

    def overtaken(*arguments):
        posts = list(found(*arguments))
        other.add(edits)
        other.remove("ann", "2")
        return posts

    monkeypatch.setattr(store_of(rec), "posts_with_tags", overtaken)
    with pytest.raises(PostsRefusedError):
        rec.merge_tags(["a"], "aa", children=True)
    assert set(rec.posts()) == {Post("ann", "0", ["aa/new", "c"], time=0), edits[1]}
    assert rec.remove_tags(["c"]) == 1
    assert set(rec.posts()) == {Post("ann", "0", ["a/new"], time=0), edits[1]}


def test_a_preview_lists_each_spelling_that_shares_a_key(rec):
    spelt = ["Maße", "Masse", "Maße", "Gewicht", "gewicht"]
    rec.add(Post("ann", str(n), [tag]) for n, tag in enumerate(spelt))
    rec.add([Post("ann", "private", ["MASSE"], private=True)])
    rows = [("Maße", 2), ("Masse", 1), ("gewicht", 1)]
    assert rec.preview_merge(["Masse", "gewicht"], "Gewicht") == MergePreview(
        4, tuple(TagChange(tag, "Gewicht", posts) for tag, posts in rows)
    )
    assert names(rec.preview_merge(["Masse"], "Gewicht", user="ann").spellings) == ["Maße", "MASSE", "Masse"]
