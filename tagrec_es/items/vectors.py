"""Weighted vectors of users and items, for the baselines that compare more than ones and zeros.

Everybody's vectors are a sparse matrix that `Snapshot.derived` keeps until the next change. The asking
user's own come from their profile, so their private posts count for them and for nobody else.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagrec_es.items import cf
from tagrec_es.items.arrays import Floats, Ints, Links
from tagrec_es.items.method import ItemQuery
from tagrec_es.items.snapshot import Snapshot

DAY = 86_400


class Cells(NamedTuple):
    """A sparse matrix as plain arrays, no cell twice. One query's are too few to repay scipy's set-up."""

    row: Ints
    column: Ints
    value: Floats

    @classmethod
    def counting(cls, links: Links) -> Cells:
        """How often each link occurs."""
        width = links.column.max(initial=0) + 1
        cells, counts = np.unique(links.row.astype(np.int64) * width + links.column, return_counts=True)
        return cls(cells // width, cells % width, counts.astype(np.float64))

    def weighted(self, by_column: Floats) -> Cells:
        return self._replace(value=self.value * by_column[self.column])

    def unit_rows(self) -> Cells:
        lengths = np.sqrt(np.bincount(self.row, self.value**2))
        return self._replace(value=self.value / np.where(lengths, lengths, 1)[self.row])

    def matrix(self, rows: int, columns: int) -> sparse.csr_array:
        return Links(self.row, self.column).matrix((rows, columns), self.value)


def tag_counts(snapshot: Snapshot, owners: Ints) -> Cells:
    """Users or items × tags, given each post's user or item."""
    posts = snapshot.live_posts()
    uses = snapshot.tags_of.gather(posts)
    return Cells.counting(Links(owners[posts[uses.row]], uses.column))


def own_tag_counts(query: ItemQuery) -> tuple[Ints, Floats]:
    """The user's tags as numbers in the snapshot, or -1, and how often they used each."""
    profile = query.profile
    return query.snapshot.tags.find(profile.tags), np.bincount(profile.tag_uses.column).astype(np.float64)


def nearest_by(query: ItemQuery, unit_rows: sparse.csr_array, columns: Ints, values: Floats) -> cf.Neighbours:
    """The users whose rows have the best cosines with the asking user's `values`.

    The column -1, a tag or an item that is nowhere public, adds to the vector's length and matches nobody.
    """
    vector = np.zeros(unit_rows.shape[1])
    vector[columns[columns >= 0]] = values[columns >= 0]
    cosines = unit_rows @ vector / (np.sqrt(np.square(values).sum()) or 1)
    return cf.nearest(query, cf.Neighbours(np.arange(len(cosines)), cosines))
