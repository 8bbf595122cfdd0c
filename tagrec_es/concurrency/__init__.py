"""Threads and forks: the parts of running several things at once that every layer shares."""
