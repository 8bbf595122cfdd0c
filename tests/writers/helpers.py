import io
from dataclasses import replace

from tagrec_es import Post
from tagrec_es.writers import write_back
from tests.readers.helpers import read


def stream(data):
    return io.BytesIO(data.encode() if isinstance(data, str) else data)


def retagged(source, tags, **options):
    """Return the posts of a source, of which the first has other tags."""
    first, *others = read(source, **options)[0]
    return [replace(first, tags=tags), *others]


def rewritten(data, tags, replace=True, **options):
    """Return a file after its first post has got other tags. A second run must change nothing."""
    posts = retagged(data, tags, **options)
    result = write_back(stream(data), posts, replace=replace, **options)
    assert result.left_alone == []
    assert write_back(stream(result.content), posts, replace=replace, **options).content == result.content
    return result.content.decode() if isinstance(data, str) else result.content


def tagging(**tags):
    """Return private posts of notes, as they are after a folder is ingested by default."""
    return [Post("me", f"{name}.md", given, private=True) for name, given in tags.items()]
