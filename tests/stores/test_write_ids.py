"""The server's clock, from which write ids are made."""

import time

import pytest

from tagrec_es.stores.cluster.write_ids import Clock


@pytest.mark.parametrize(
    ("steady", "wall", "expected"),
    [(5, 5, 6_000), (5, 3_600, 99), (601, 601, 99)],
    ids=["soon", "slept", "late"],
)
def test_the_servers_time_is_carried_forward_only_while_that_is_safe(monkeypatch, steady, wall, expected):
    clock, told = Clock(iter([1_000, 99]).__next__, max_age=600), []
    with monkeypatch.context() as patch:
        for times in ((0, 0), (steady, wall)):
            patch.setattr(time, "monotonic", lambda times=times: times[0])
            patch.setattr(time, "time", lambda times=times: times[1])
            told.append(clock.now())
    assert told == [1_000, expected]
