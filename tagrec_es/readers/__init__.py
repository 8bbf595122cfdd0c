"""Read posts from the files that people have. The format is recognised from the content.

`sources` finds the files and `files` decodes them. A module in `formats.FORMATS` turns the text into entries.
`resolving` decides each entry's owner, privacy and time, `cleaning` makes it a `Post`, and `stores.merging`
joins the records of one post. `reading` runs these steps and counts what becomes of each record.
"""

from tagrec_es.readers.reading import Counts, Reading, RecordsRejectedError, read_posts
from tagrec_es.readers.records import Entry, Notice, Rejected

__all__ = ["Counts", "Entry", "Notice", "Reading", "RecordsRejectedError", "Rejected", "read_posts"]
