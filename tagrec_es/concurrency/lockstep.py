"""Runs generators side by side, so that their requests share each round trip.

Each generator yields a list of requests, is sent the list of their answers, and may go on to yield more. In
the end it returns its result. Tag methods ask a store in this way, and the cluster store asks its server in
this way.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")
Q = TypeVar("Q")
A = TypeVar("A")


def together(*generators: Generator[Sequence[Q], list[A], Any]) -> Generator[Sequence[Q], list[A], list[Any]]:
    """Return one generator that runs several side by side, and whose result is the list of their results."""
    results: list[Any] = [None] * len(generators)
    answers: dict[int, Any] = dict.fromkeys(range(len(generators)))  # Sending None starts a generator.
    while True:
        asked: dict[int, Sequence[Q]] = {}
        for position, its_answers in answers.items():
            try:
                asked[position] = generators[position].send(its_answers)
            except StopIteration as finished:
                results[position] = finished.value
        if not asked:
            return results
        answered = iter((yield [request for requests in asked.values() for request in requests]))
        answers = {position: list(islice(answered, len(requests))) for position, requests in asked.items()}


def run(generator: Generator[Sequence[Q], list[A], T], answer: Callable[[Sequence[Q]], list[A]]) -> T:
    """Run a generator to its end and return its result. Each round of requests is one call of `answer`."""
    answers: Any = None
    while True:
        try:
            requests = generator.send(answers)
        except StopIteration as finished:
            result: T = finished.value
            return result
        answers = answer(requests) if requests else []
