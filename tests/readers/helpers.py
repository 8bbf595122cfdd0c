import io
import zipfile
from datetime import UTC, datetime
from pathlib import Path

from tagrec_es.readers import read_posts

SAMPLES = Path(__file__).parent / "samples"
NOON = datetime(2020, 9, 13, 12, 26, 40, tzinfo=UTC)  # Unix time 1600000000


def ignore(notice):
    pass


def read(data, **options):
    """Return the posts in some text, bytes or path, and the reading with its counts and rejections."""
    source = data if isinstance(data, Path) else io.BytesIO(data.encode() if isinstance(data, str) else data)
    reading = read_posts(source, **{"user": "me", "on_reject": ignore, "on_warning": ignore} | options)
    return list(reading), reading


def posts(data, **options):
    """Return the posts of an input in which nothing may be rejected."""
    return read(data, on_reject=None, **options)[0]


def one(data, **options):
    (post,) = posts(data, **options)
    return post


def zip_of(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def rejections(reading):
    return [(rejected.line, rejected.reason) for rejected in reading.rejected]


def folder_of(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return root
