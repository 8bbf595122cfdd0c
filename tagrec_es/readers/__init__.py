"""Read posts and reactions from the files that people have. The format is recognised from the content.

`sources` finds the files and `files` decodes them. A module in `formats.FORMATS` turns the text into entries.
`resolving` decides each entry's owner, privacy and time, `cleaning` makes it a `Post`, and `stores.merging`
joins the records of one post. `reading` runs these steps for posts and `reactions` for reactions, and
`base_reading` counts what becomes of each record.
"""

from tagrec_es.readers.base_reading import Counts, RecordsRejectedError
from tagrec_es.readers.reactions import ReactionReading, read_reactions
from tagrec_es.readers.reading import Reading, read_posts
from tagrec_es.readers.records import Entry, Notice, Rejected

__all__ = [
    "Counts",
    "Entry",
    "Notice",
    "ReactionReading",
    "Reading",
    "RecordsRejectedError",
    "Rejected",
    "read_posts",
    "read_reactions",
]
