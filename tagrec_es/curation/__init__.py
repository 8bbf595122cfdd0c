"""Counts a site's or a user's tags, finds related and duplicate ones, and merges or removes them."""
