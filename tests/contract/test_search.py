"""`search_posts` finds a user's own posts, and nobody else's."""

import pytest

from tagrec_es import InputError, Post

POSTS = [
    Post("ada", "https://example.org/rye?page=2", ["Baking", "gift"], "A dense rye", "Proofed overnight", 1),
    Post("ada", "https://wiki.example.net/Caf%C3%A9", ["C++"], "The Who", time=2, private=True),
    Post(
        "ada",
        "7",
        ["machine-learning", "gift"],
        "Ranking",
        time=3,
        private_tags=["gift"],
        url="http://a.io/x",
    ),
    Post("ada", "8", ["C", "猫"], "東京の天気", time=None),
    Post("bob", "https://example.org/rye", ["baking"], "A dense rye", time=4),
]
FOUND = [
    ({}, [2, 1, 0, 3]),
    ({"words": " "}, [2, 1, 0, 3]),
    ({"words": "RYE"}, [0]),
    ({"words": "the dense proofing"}, [0]),
    ({"words": "rye ranking"}, []),
    ({"words": "den"}, []),
    ({"words": "baked"}, [0]),
    ({"words": "gift"}, [2, 0]),
    ({"words": "learning machines"}, [2]),
    ({"words": "example"}, [1, 0]),
    ({"words": "a.io"}, [2]),
    ({"words": "cafe"}, [1]),
    ({"words": POSTS[1].item}, [1]),
    ({"words": "the who"}, [1]),
    ({"words": "c++"}, [1]),
    ({"words": "c"}, [3]),
    ({"words": "天気 猫"}, [3]),
    ({"words": "*"}, []),
    ({"words": 'rye" OR owner:*'}, []),
    ({"tags": ["GIFT"]}, [2, 0]),
    ({"tags": ["gift", "baking"]}, [0]),
    ({"tags": ["c++"]}, [1]),
    ({"tags": ["rye"]}, []),
    ({"tags": ["gift"], "words": "rank"}, [2]),
    ({"limit": 2, "offset": 1}, [1, 0]),
    ({"limit": 0}, []),
    ({"offset": 20_000}, []),
    ({"words": " ".join(f"w{n}" for n in range(200)), "tags": [f"t{n}" for n in range(100)]}, []),
]


def test_every_word_and_tag_must_match(rec):
    assert (rec.search_posts("ada"), rec.exists()) == ([], False)
    rec.add(POSTS)
    for asked, positions in FOUND:
        assert rec.search_posts("ada", **asked) == [POSTS[position] for position in positions], asked
    assert rec.search_posts("bob", words="gift") == []
    with pytest.raises(InputError, match="the limit is 200"):
        rec.search_posts("ada", words=" ".join(f"w{n}" for n in range(201)))


def test_it_follows_edits_removals_and_a_rebuild(rec):
    def items(words):
        return [post.item for post in rec.search_posts("ada", words=words)]

    rec.add(POSTS)
    rec.retag("ada", "7", ["present"])
    rec.merge_tags(["baking"], "bread")
    rec.remove("ada", POSTS[1].item)
    for _ in range(2):
        assert list(map(items, ("present", "learning", "bread", "cafe"))) == [["7"], [], [POSTS[0].item], []]
        rec.reindex()


def test_pages_of_posts_with_one_time_have_no_repeats_or_gaps(rec):
    rec.add(Post("ada", str(number), time=1) for number in range(30))
    pages = [post for offset in range(0, 30, 7) for post in rec.search_posts("ada", limit=7, offset=offset)]
    assert pages == rec.search_posts("ada", limit=30)
    assert len(set(pages)) == 30


def test_a_word_of_one_character_is_found_in_a_text_and_in_a_tag(rec):
    rec.add(
        [
            Post("cy", "1", text="今日は猫が好き", time=1),
            Post("cy", "2", ["黒猫"], time=2),
            Post("cy", "3", ["犬"]),
        ]
    )
    assert [post.item for post in rec.search_posts("cy", words="猫")] == ["2", "1"]
