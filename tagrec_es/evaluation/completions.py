"""Evaluates autocomplete, by typing the first letters of the test posts' tags."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tagrec_es.evaluation import arguments, dataset
from tagrec_es.evaluation.results import Answer, Evaluation
from tagrec_es.evaluation.runner import Case, Scored, Task, evaluate
from tagrec_es.evaluation.scratch import Cluster
from tagrec_es.evaluation.summary import Measures
from tagrec_es.evaluation.tags import PROTOCOLS as TAG_PROTOCOLS
from tagrec_es.post import Post, tag_key, without_separators
from tagrec_es.recommender import Recommender
from tagrec_es.results import Progress
from tagrec_es.schema.retrieval import Retrieval
from tagrec_es.tags.method import TagMethod, TagScores
from tagrec_es.tags.popular import popular
from tagrec_es.tags.query import TagQuery
from tagrec_es.training import metrics, splits

PROTOCOLS: dict[str, tuple[str, ...]] = {"prefix": (), "title": ("user", "title")}
"""The fields of a test post that a method is given besides the prefix."""

TEST_POSTS = 250
"""Each tag of a test post is a case of its own, so this many posts bound the work."""
TYPED = 2
"""How many characters are typed. Only a longer tag is tested."""


def commonest(query: TagQuery) -> Retrieval[TagScores]:
    """Score each tag that starts with the prefix by its number of public posts. This is the baseline."""
    answer = yield from popular(query)
    starting = {key: posts for key, posts in answer.scores.items() if key.startswith(query.filters.prefix)}
    return replace(answer, scores=starting)


METHODS: dict[str, TagMethod] = {"commonest": commonest}


def _curves(answers: Sequence[Answer]) -> metrics.Floats:
    """Compare tags without their case and separators, since the default lists only one of such variants."""

    def forms(tags: Sequence[str]) -> list[str]:
        return [without_separators(tag_key(tag)) for tag in tags]

    hits = np.array(
        [metrics.hits(forms(answer.listed), forms(answer.expected), metrics.TAGS) for answer in answers]
    )
    return np.stack([metrics.reciprocal_rank(hits), np.maximum.accumulate(hits, axis=1)], 1)


MEASURES = Measures(_curves, lambda means: {"MRR": means[0], "recall": means[1]})


def evaluate_completions(
    source: dataset.Source,
    *,
    methods: arguments.Methods[TagMethod] = None,
    protocol: str = "prefix",
    selection: dataset.Selection | None = None,
    settings: dataset.GivenSettings = None,
    vocabulary: dataset.GivenTags = None,
    train: bool = False,
    scratch: Cluster = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Hold the newest posts back, type the first two characters of each of their tags, and score the lists.

    Args:
        source: A file's path, an iterable of posts, or a `Recommender`, which is only read.
        methods: "default", the baseline "commonest" or custom tag methods, or a dict that gives each a label.
            If this is left out, both built-in methods run.
        protocol: "prefix" gives a method only what was typed, and "title" also the post's user and title.
        selection: Filters that drop some of the posts or tags first.
        settings: Settings for this run, which override those of a recommender.
        vocabulary: A list of tags for this run, in the place of a recommender's. It is closed if it comes
            from `read_vocabulary` or `Recommender.vocabulary` and says so.
        train: Whether to fit the default ranker to the posts that were not held back.
        scratch: A cluster's URL or client, on which to run in a temporary namespace instead of in memory.
        progress: A function that is called now and then with a stage, the work done and its total.

    Returns:
        Each method's mean reciprocal rank and recall within 5 tags with bootstrap intervals, and its answers.

    Raises:
        InputError: An argument is invalid, or no test post has a tag that was used before.
        StoreError: The source's store or the scratch cluster cannot be used.
    """
    return evaluate(
        CompletionTask(protocol),
        source,
        methods=methods,
        selection=selection,
        settings=settings,
        vocabulary=vocabulary,
        train=train,
        scratch=scratch,
        progress=progress,
    )


class CompletionTask(Task[tuple[Post, str], TagMethod]):
    """Asks for the completions of a prefix, as it is typed for a test post."""

    name = "completions"
    stage = "Completing tags"
    built_in = METHODS
    length = metrics.TAGS
    measures = MEASURES
    uses_vocabulary = True

    def __init__(self, protocol: str) -> None:
        self.protocol, self._given_fields = protocol, arguments.choice("protocol", protocol, PROTOCOLS)

    def split(self, posts: list[Post]) -> splits.Split:
        """Hold back the newest tagged posts, and test only the first of them."""
        train, test = TAG_PROTOCOLS["frozen"].apply(posts)
        return splits.Split(train, test[:TEST_POSTS])

    def cases(self, split: splits.Split) -> list[Case[tuple[Post, str]]]:
        """Make a case of each tag of the test posts that a stored post has too."""
        history = Counter(post.user for post in split.train)
        known = {tag_key(tag) for post in split.train for tag in post.public_tags}
        own = {
            (post.user, tag_key(tag)) for post in split.train for tag in post.tags if self.protocol == "title"
        }
        cases = [
            Case((post, key[:TYPED]), post.user, history[post.user], [key])
            for post in split.test
            for key in map(tag_key, post.tags)
            if len(key) > TYPED and (key in known or (post.user, key) in own)
        ]
        if not cases:
            raise arguments.TooFewPostsError(
                "no held-back post has a tag of three characters that was used before in public; "
                "for private posts, use the protocol 'title'"
            )
        return cases

    def ask(
        self, recommender: Recommender, questions: Sequence[tuple[Post, str]], method: TagMethod | None
    ) -> Iterator[Scored]:
        """Complete each prefix, given those fields of its post that the protocol names."""
        for post, prefix in questions:
            given = {field: getattr(post, field) for field in self._given_fields}
            now = post.time or splits.UNDATED_NOW
            found = recommender.suggest_tags(
                prefix=prefix, limit=self.length, method=method, now=now, **given
            )
            yield [(suggestion.tag, suggestion.score) for suggestion in found]

    def describe(self, question: tuple[Post, str]) -> dict[str, str]:
        """Name the post by its user and item, and say what was typed."""
        post, prefix = question
        return {"user": post.user, "item": post.item, "prefix": prefix}
