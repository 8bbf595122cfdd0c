"""Recognises English words that exclude each other. They look alike, or an encoder places them close."""

from __future__ import annotations

from itertools import permutations

_NEGATIONS = "a an anti co counter de dis il im in ir mis no non re sub un".split()  # noqa: SIM905

# The words of each set exclude one another, both alone and as the start or the end of a longer word.
_CONTRASTS = """
    in/out in/ex im/ex en/de in/de up/down on/off over/under pre/post micro/macro hyper/hypo inter/intra
    min/max homo/hetero sub/super mono/multi/poly uni/bi/multi single/multi front/back ful/less
    north/south/east/west left/right top/bottom high/low big/small large/small long/short fast/slow
    old/new old/young hot/cold hard/soft strong/weak light/dark black/white good/bad best/worst better/worse
    true/false positive/negative public/private open/closed local/global static/dynamic client/server
    read/write push/pull send/receive buy/sell import/export start/stop win/lose love/hate happy/sad
    before/after first/last day/night summer/winter spring/autumn rich/poor war/peace success/failure
    man/woman men/women male/female boy/girl boys/girls father/mother son/daughter brother/sister
    husband/wife king/queen actor/actress gay/lesbian arrival/departure request/response
    horizontal/vertical optimism/pessimism employer/employee utopia/dystopia fiction/fact pass/fail
    northern/southern/eastern/western mothers/fathers sons/daughters brothers/sisters
    monday/tuesday/wednesday/thursday/friday/saturday/sunday morning/afternoon/evening
    january/february/march/april/may/june/july/august/september/october/november/december
    first/second/third/fourth/fifth one/two/three/four/five/six/seven/eight/nine/ten
"""
_PAIRS = [pair for words in _CONTRASTS.split() for pair in permutations(words.split("/"), 2)]


def are_opposites(one: str, other: str) -> bool:
    """Return whether two words differ only by a negation, or by two parts that exclude each other."""
    shorter, longer = sorted((one, other), key=len)
    if longer.endswith(shorter) and longer.removesuffix(shorter) in _NEGATIONS:
        return True
    return any(
        (one.startswith(part) and other == contrast + one.removeprefix(part))
        or (one.endswith(part) and other == one.removesuffix(part) + contrast)
        for part, contrast in _PAIRS
    )
