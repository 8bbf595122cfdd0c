"""Suggests phrases of a post that are nobody's tag yet.

`phrases` finds them, `method` scores them with a small shipped model, and `style` spells them as the user
spells their other tags.
"""

from tagrec_es.tags.new.method import score_new_tags

__all__ = ["score_new_tags"]
