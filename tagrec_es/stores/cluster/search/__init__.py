"""Reads an index: retrieval for tag suggestions, stored posts, and the change feed."""
