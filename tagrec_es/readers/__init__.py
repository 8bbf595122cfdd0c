"""Reads posts from the files that people have. The format is told from the content.

`files` turns a source into text, a format's module turns that into raw records, `cleaning` makes each
a `Post`, `merging` joins the records of one post, and `reading` keeps account of it all.
"""

from tagrec_es.readers.reading import Counts, Reading, RecordsRejectedError, read_posts
from tagrec_es.readers.records import Rejected

__all__ = ["Counts", "Reading", "RecordsRejectedError", "Rejected", "read_posts"]
