"""CF_B, a baseline of the CIRTT paper: the items of the users who saved the same items."""

from __future__ import annotations

from tagrec_es.items import cf
from tagrec_es.items.method import ItemQuery, Scores


def cf_binary(query: ItemQuery) -> Scores:
    return cf.neighbour_votes(query, cf.nearest(query, cf.user_cosines(query, cf.other_savers(query))))
