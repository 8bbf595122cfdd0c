"""How much a file may ask of the machine. The limits on one post are in `tagrec_es.checks`."""

# Characters in one line or XML element: more than the largest post takes with every character escaped.
MAX_RECORD = 32_000_000
# Characters in a format that is parsed whole: bookmark HTML, BibTeX, a JSON document.
MAX_DOCUMENT = 256_000_000
# Levels of JSON values, bookmark folders or LaTeX groups.
MAX_NESTING = 100
# Packed input may grow to this many times its size, and to MIN_UNPACKED bytes in any case.
MAX_RATIO = 500
MIN_UNPACKED = 256_000_000
# Files in one folder or zip.
MAX_FILES = 10_000
