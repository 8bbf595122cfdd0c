"""What the default tag method takes as evidence, and that each of its reasons holds for the stored posts."""

import random
import re

import pytest

from tagrec_es import Post
from tests.contract.helpers import suggested
from tests.stores.site import NOW

WALLS = ["dry stone", "dry-stone", "drystone", "Dry_Stone"]


def test_without_evidence_no_tag_is_listed(rec):
    rec.add(Post(f"user-{n % 9}", str(n), ["news", f"tag{n % 7}"], f"Report {n}", time=n) for n in range(60))
    for asked in ({}, {"title": "Quokka"}, {"item": "https://elsewhere.test/"}, {"allow": ["news"]}):
        assert suggested(rec, user="stranger", **asked) == []


def test_tags_that_differ_only_in_separators_are_listed_once(rec):
    spelt = [*WALLS, "dry-stone"]
    rec.add(
        Post(f"u{n}", f"{n}-{k}", [tag], "Walls", time=k) for n, tag in enumerate(spelt) for k in range(2)
    )
    [found] = rec.suggest_tags(title="Walls for sheep")
    assert (found.tag, found.reasons[0].count) == ("dry-stone", 10)
    assert suggested(rec, title="Walls", user="u3") == ["Dry_Stone"]
    assert suggested(rec, title="Walls", allow=["drystone"]) == ["drystone"]
    assert suggested(rec, title="Walls", tags=["dry stone"]) == []
    assert suggested(rec, prefix="dry") == ["dry-stone"]
    assert suggested(rec, prefix="drystone") == ["drystone"]
    assert {tag for post in rec.posts() for tag in post.tags} == set(WALLS)


def test_separators_between_digits_or_at_an_end_keep_tags_apart(rec):
    tags = ["1-2", "12", "c", "c--", "web 2", "web2"]
    rec.add(Post(f"u{n}", "a", tags, "Versions", time=n) for n in range(6))
    assert sorted(suggested(rec, title="Versions", limit=9)) == tags[:5]


def test_a_subdomain_and_the_start_of_a_path_are_evidence(rec):
    links = {
        "tube.example.org/v": "video",
        "forum.example.org/r/jazz": "music",
        "forum.example.org/r/rye": "baking",
    }
    rec.add(
        Post("me", f"https://{link}/{n}", [tag], time=NOW - 86_400 * (9 - order))
        for order, (link, tag) in enumerate(links.items())
        for n in range(4)
    )
    for link, tag in (("m.tube.example.org/v/9", "video"), ("forum.example.org/r/jazz/9", "music")):
        assert suggested(rec, user="me", item=f"https://{link}", now=NOW)[0] == tag


@pytest.mark.parametrize(
    ("tag", "stored", "asked"), [("猫", "猫の飼い方", "猫と暮らす"), ("책", "책을 읽다", "책과 사람")]
)
def test_a_tag_of_one_character_is_evidence(rec, tag, stored, asked):
    rec.add([Post("me", "a", [tag], stored, time=NOW - 86_400), Post("me", "b", ["misc"], "Other", time=NOW)])
    assert suggested(rec, user="me", title=asked, now=NOW)[0] == tag


@pytest.mark.parametrize(("word", "other"), [("pypy", "pypi"), ("pypi", "pypy"), ("universe", "university")])
def test_a_word_does_not_mention_another_that_only_shares_its_stem(rec, word, other):
    rec.add(Post(f"u{n}", "a", [other], "Else", time=n) for n in range(20))
    rec.add([Post("ada", "b", [word], "Else", time=0)])
    assert [(found.tag, str(found.reasons[0])) for found in rec.suggest_tags(title=f"{word} 7")] == [
        (word, "the post mentions it")
    ]


def test_a_mention_in_another_form_or_only_in_the_link_says_so(rec):
    rec.add([Post("ada", "a", ["visas"], "Else")])
    assert str(rec.suggest_tags(title="My visa")[0].reasons[0]) == "the post mentions “visa”"
    assert str(rec.suggest_tags(item="https://x.test/visas")[0].reasons[0]) == "the link mentions it"


def generated_site():
    chance, words = random.Random(0), [f"word{letter}" for letter in "abcdefgh"]
    posts = {}
    for number in range(700):
        host = chance.choices(["big.example", "small.example"], [50, 1])[0]
        item = f"https://{host}/{chance.choice([0, 0, number])}"
        tags, user = chance.sample(words, 2), f"user-{chance.randrange(200)}"
        title = " ".join([tags[0], chance.choice(words)])
        posts[user, item] = Post(user, item, tags, title, time=NOW - number, private=chance.random() < 0.1)
    return sorted(posts.values(), key=lambda post: post.time, reverse=True)


def test_every_reason_holds_for_the_stored_posts(rec):
    rec.add(site := generated_site())
    kinds = set()
    for number, asked in enumerate(site[::35] + [post for post in site if "small" in post.item][:3]):
        user, chosen = asked.user, asked.tags[: number % 2]
        visible = [post for post in site if post.user == user or not post.private]
        public = [post for post in site if not post.private]
        alike = [post for post in visible if set(post.title.split()) & {*asked.title.split(), *chosen}]
        found = rec.suggest_tags(user=user, item=asked.item, title=asked.title, tags=chosen, now=NOW)
        for suggestion in found + rec.suggest_tags(user=user, prefix="w", now=NOW, limit=8):
            for reason in suggestion.reasons:
                kinds.add((reason.kind, bool(reason.among)))
                posts = {
                    "named": [],
                    "own-history": [post for post in site if post.user == user],
                    "own-similar": [post for post in alike if post.user == user],
                    "community-similar": [post for post in alike if post.user != user],
                    "same-item": [post for post in public if post.item == asked.item],
                    "same-site": [post for post in visible if f"//{reason.subject}/" in post.item],
                    "with-chosen": [post for post in visible if set(chosen) & set(post.tags)],
                    "popular-tag": public,
                }[reason.kind]
                count = sum(suggestion.tag in post.tags for post in posts[: reason.among or None])
                assert reason.count <= count if "similar" in reason.kind else reason.count == count
                assert bool(re.search(r"of the newest \d+", str(reason))) == bool(reason.among)
                assert reason.kind != "named" or suggestion.tag in asked.title
    assert len({kind for kind, _ in kinds}) == 8
    assert {("same-site", True), ("same-site", False), ("same-item", True), ("same-item", False)} <= kinds


def test_variants_pass_the_filters_together(rec):
    rec.add(Post(f"u{n}", "a", [tag], "Walls", time=n) for n, tag in enumerate(WALLS))
    assert suggested(rec, prefix="drystone", min_users=4) == ["drystone"]
    assert suggested(rec, prefix="drystone", min_users=5) == []
    assert suggested(rec, prefix="drystone", user="u0", only_mine=True) == ["drystone"]


def test_a_variant_of_a_private_tag_is_stored_as_private(rec):
    rec.add([Post("ada", "1", ["job hunt"], "Offers", private=True), Post("ada", "2", title="Offers")])
    rec.tag_backlog("ada", apply=True, min_score=0, allow=["job-hunt"])
    assert [post.private_tags for post in rec.posts("ada") if post.item == "2"] == [("job-hunt",)]


def test_the_neighbours_on_a_shared_host_are_not_evidence(rec):
    hosts = ["alice.github.io", "alice.substack.com", "alice.co.uk", "en.wikipedia.org"]
    rec.add(Post("ada", f"https://{host}/{n}", ["hers"], time=n) for host in hosts for n in range(2))
    others = ["bob.github.io", "substack.com/@bob", "bob.co.uk", "de.wikipedia.org"]
    assert [suggested(rec, item=f"https://{host}/9") for host in others] == [[], [], [], ["hers"]]


def test_stop_words_and_tags_with_other_symbols_are_not_mentioned(rec):
    rec.add([Post("ada", "a", ["with", ".net", "fish 💩", "ios"], "Else")])
    rec.add([Post("ada", "b", ["IT"], "Other")])
    assert suggested(rec, title="Async io with a net for fish, is it?", item="https://fish.net/") == []
    assert suggested(rec, title="Careers in IT") == ["IT"]
    assert suggested(rec, title="Porting to .NET") == [".net"]
