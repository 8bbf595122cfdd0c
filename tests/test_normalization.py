"""Normalisation gives exactly what the standard library gives, without making it sort a long run."""

import random
import sys
import unicodedata

import pytest

from tagrec_es.normalization import normalize

FORMS = ["NFC", "NFD", "NFKC", "NFKD"]
MARKS = [
    character
    for character in map(chr, range(sys.maxunicode + 1))
    if all(map(unicodedata.combining, unicodedata.normalize("NFKD", character)))
]
"""Every character that decomposes into marks alone. Some of them are not marks themselves."""
OTHERS = "aeİᾷǖẛ한\u1112\u1161\u11abｶﬁ①=< \u00a8\u034f\u0cd5\u0dd9\u0dcf\u200d\U0001d160\U0002f868\udc80"


@pytest.mark.parametrize("database", [unicodedata, unicodedata.ucd_3_2_0], ids=["current", "3.2"])
@pytest.mark.parametrize("form", FORMS)
def test_the_result_is_the_standard_librarys(form, database):
    rng = random.Random(0)
    for _ in range(300):
        marks, share = rng.sample(MARKS, rng.choice([2, 10, len(MARKS)])), rng.choice([0, 0.01, 0.2])
        text = rng.choice(OTHERS) + "".join(
            rng.choice(OTHERS if rng.random() < share else marks) for _ in range(rng.randrange(400))
        )
        assert normalize(form, text, database.normalize) == database.normalize(form, text)


def test_the_standard_library_is_given_no_long_run_of_any_mark_to_sort():
    def recorded(form, text):
        given.append(text)
        return unicodedata.normalize(form, text)

    for mark in MARKS:
        given, text = [], f"{mark}\u0301\u0334" * 50
        assert normalize("NFKC", text, recorded) == unicodedata.normalize("NFKC", text)
        assert {part for part in given if len(part) > 100} == {unicodedata.normalize("NFKD", text)}
