"""Reads posts from the files that people have. The format is told from the content.

`sources` finds the files, `files` gives their text, a module in `formats.FORMATS` turns that into records,
`cleaning` makes each a `Post`, `merging` joins the records of one post, and `reading` keeps the account.
"""

from tagrec_es.readers.reading import Counts, Reading, RecordsRejectedError, read_posts
from tagrec_es.readers.records import Rejected

__all__ = ["Counts", "Reading", "RecordsRejectedError", "Rejected", "read_posts"]
