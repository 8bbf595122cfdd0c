"""A reaction is checked when it is made."""

import math
import pickle
from dataclasses import replace

import pytest

from tagrec_es import InputError, Reaction


def test_a_like_is_public_a_view_private_and_a_dismissal_always_private():
    def privacy(**given):
        return [Reaction("ada", "1", kind, **given).private for kind in ("like", "view", "dismiss")]

    assert privacy() == privacy(private=None) == [False, True, True]
    assert (privacy(private=False), privacy(private=True)) == ([False, False, True], [True] * 3)


@pytest.mark.parametrize(
    "wrong",
    [
        {"kind": "Like"},
        {"kind": ["like"]},
        {"weight": -1},
        {"weight": math.inf},
        {"weight": math.nan},
        {"weight": "2"},
        {"private": "no"},
        {"time": "today"},
        {"user": ""},
        {"item": 7},
    ],
)
def test_a_wrong_field_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        Reaction(**{"user": "ada", "item": "1"} | wrong)


def test_a_copy_leaves_its_time_out_if_the_original_does():
    made = Reaction("ada", "1")
    assert [one.auto_time for one in (replace(made, weight=2), pickle.loads(pickle.dumps(made)))] == [
        True,
        True,
    ]
    assert not any(one.auto_time for one in (replace(made, time=5), Reaction("ada", "1", time=None)))
