"""Recasts real posts as the posts of another kind of site.

From four data sets alone, the shipped tag ranker would learn how far each kind of evidence can be trusted on
those four. With recast sites beside them, it has to infer that from the evidence itself.
"""

from __future__ import annotations

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tagrec_es import Post
from tagrec_es.schema.analysis import words

_NAME = re.compile(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)?")


def as_a_blog(posts: Sequence[Post]) -> list[Post]:
    """Return the posts as those of one author, who mostly tags names in the text, some more than others."""
    rng = random.Random(0)
    lower_case = {word for post in posts for word in post.text.split() if word.islower()}
    recast = []
    for post in posts:
        text = post.text[: rng.randint(100, 600)]
        written = "".join(words(f"{post.title} {text}"))
        tags = [tag for tag in post.tags if "".join(words(tag))[:-1] in written or rng.random() < 0.4]
        for name in _NAME.findall(f"{post.title}. {text}"):
            habit = random.Random(name).betavariate(0.6, 0.6)
            if name.split()[0].lower() not in lower_case and rng.random() < habit:
                tags.append(name.replace(" ", "").lower())
        recast.append(replace(post, user="author", text=text, tags=tuple(tags)))
    return [post for post in recast if post.tags]


def as_a_news_site(posts: Sequence[Post]) -> list[Post]:
    """Return the posts as links with titles and a short list of tags. Many hosts keep to one subject."""
    rng = random.Random(0)
    listed = dict(Counter(tag for post in posts for tag in post.tags).most_common(40))
    recast = []
    for index, post in enumerate(posts):
        if tags := [tag for tag in post.tags if tag in listed]:
            subject = rng.choice(tags) if rng.random() < 0.6 else ""
            host = random.Random(f"{subject}{int(rng.paretovariate(0.7))}").getrandbits(32)
            user = f"{rng.choice(tags) if rng.random() < 0.4 else ''}{int(rng.paretovariate(0.5))}"
            path = "-".join(words(post.text)[:4])
            recast.append(
                Post(user, f"https://{host}.example/{path}/{index}", tags, post.title, time=post.time)
            )
    return recast
