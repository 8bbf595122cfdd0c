"""The limits on a file. The limits on one post are in `tagrec_es.checks`."""

MAX_RECORD = 32_000_000
"""The most characters in one line or XML element. The largest post fits with every character escaped."""
MAX_DOCUMENT = 256_000_000
"""The most characters in a file that is parsed whole, such as bookmark HTML, BibTeX or a JSON document."""
MAX_NESTING = 100
"""The most levels of JSON values, bookmark folders or LaTeX groups."""
MAX_RATIO = 500
"""Compressed input may grow to this many times its size."""
MIN_UNPACKED = 256_000_000
"""Compressed input may grow to this many bytes, however small it is."""
MAX_FILES = 200_000
"""The most files in one folder or zip."""
MAX_REPORTED = 1_000
"""The most rejections, warnings or names of fields that a reading holds in memory."""
MAX_SKIPPED = 100_000
"""The most skipped links that a reading remembers, so that `sync` leaves their posts alone."""
MAX_FRONT_MATTER = 2_000_000
"""The most characters in a note's front matter. Posts from WordPress have all their comments there."""
