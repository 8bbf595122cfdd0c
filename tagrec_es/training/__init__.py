"""Fits the tag ranker and the item ranker to a site's own posts."""
