import io
from datetime import UTC, datetime
from pathlib import Path

from tagrec_es.readers import read_posts

SAMPLES = Path(__file__).parent / "samples"
NOON = datetime(2020, 9, 13, 12, 26, 40, tzinfo=UTC)  # Unix time 1600000000


def read(data, **options):
    """The posts in some text, bytes or path, and the reading, which has the counts and rejections."""
    source = data if isinstance(data, Path) else io.BytesIO(data.encode() if isinstance(data, str) else data)
    reading = read_posts(source, **{"user": "me", "on_reject": lambda _: None} | options)
    return list(reading), reading


def posts(data, **options):
    """The posts of an input in which nothing may be rejected."""
    return read(data, on_reject=None, **options)[0]


def one(data, **options):
    (post,) = posts(data, **options)
    return post


def rejections(reading):
    return [(each.line, each.reason) for each in reading.rejected]
