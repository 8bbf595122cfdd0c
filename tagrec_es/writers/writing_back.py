"""Write stored tags back to the person's own bookmark HTML, BibTeX or Markdown, and change nothing else.

A post holds only a part of its record, so the rest has to stay where it is. The readers note the span of each
record's tags, and `splicing` replaces those spans. The result is then read again, and a record that does not
come out as it was meant to is left as it was.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from tagrec_es.checks import shown
from tagrec_es.errors import InputError
from tagrec_es.post import Post, tag_key
from tagrec_es.readers import markdown
from tagrec_es.readers.cleaning import trimmed
from tagrec_es.readers.encodings import can_encode, encoding_name
from tagrec_es.readers.formats import Part, plan
from tagrec_es.readers.privacy import MarkReader
from tagrec_es.readers.records import FileError, Notice, Options
from tagrec_es.readers.sources import Source, name_of, open_files
from tagrec_es.readers.spans import TagSpan
from tagrec_es.schema.links import canonical_item
from tagrec_es.writers.originals import NOUNS, Original, Record, digest
from tagrec_es.writers.splicing import Edit, relisted, spliced
from tagrec_es.writers.withholding import Secrecy, Use, Withholding


@dataclass(slots=True)
class WriteBack:
    """What `write_back` changed, or would change. Each counter gives a tag's number of records.

    Attributes:
        noun: The format's word for a record, such as "bookmark".
        originals: The files that were read.
        changed: How many records have changed.
        tagged: How many of those gained a tag.
        added: The tags that were added.
        removed: The tags that were taken off.
        kept: The tags that records still have, although their posts do not.
        withheld: The private tags that were not added.
        respelt: The tags that the file cannot hold, each with the spelling that was written.
        absent: How many posts have no record.
        unknown: How many records have no post. They are as they were.
        left_alone: The records and files that could not be read or written, each with the reason.
    """

    noun: str = "record"
    originals: list[Original] = field(default_factory=list)
    changed: int = 0
    tagged: int = 0
    added: Counter[str] = field(default_factory=Counter)
    removed: Counter[str] = field(default_factory=Counter)
    kept: Counter[str] = field(default_factory=Counter)
    withheld: Counter[str] = field(default_factory=Counter)
    respelt: dict[str, str] = field(default_factory=dict)
    absent: int = 0
    unknown: int = 0
    left_alone: list[Notice] = field(default_factory=list)

    @property
    def content(self) -> bytes:
        """The bytes of the new file, if the original is one file."""
        if len(self.originals) != 1:
            raise InputError("the original is several files, which cannot be written as one")
        return self.originals[0].after

    def diff(self) -> Iterator[str]:
        """Yield the lines of a unified diff, without their line ends."""
        return (line for original in self.originals for line in original.diff())


def write_back(
    original: Source,
    posts: Iterable[Post],
    *,
    replace: bool = False,
    in_place: bool = False,
    ingested: Container[str] | None = None,
    tag_separator: str | None = None,
    encoding: str | None = None,
    folder_tags: bool = False,
    privacy: Iterable[str] = (),
) -> WriteBack:
    """Give each record of a person's own files the tags of its post, except those that would be revealed.

    Args:
        original: A path or binary stream of bookmark HTML or BibTeX, or the path of a folder of Markdown.
        posts: All of one person's posts.
        replace: Whether to take off the tags that a post no longer has. A record loses none if its title or
            text has been edited since it was read, or if what would replace them is not written.
        in_place: Whether to replace the files. Otherwise the result only holds their new bytes.
        ingested: The SHA-256 digests, in hex, of the files that the posts were read from. Any other file
            loses no tag, since the person may have typed that tag into it.
        tag_separator: This and the other arguments are those that `read_posts` was given.
        encoding: The encoding of text that is not UTF-8 and does not declare its own.
        folder_tags: Whether a record's folders count as tags that it already has.
        privacy: Rules for the fields that may say who can see a record.

    Raises:
        InputError: The original cannot be read, is damaged, is of another format, or has none of the posts.
    """
    # As a public file, it shows which of its records are private by their own marks.
    options = Options("owner", public=True, tag_separator=tag_separator, privacy=privacy, encoding=encoding)
    marks, result = MarkReader(options), WriteBack()
    with open_files(original, encoding) as files:
        for part in plan(files, options):
            if isinstance(part, Notice):
                result.left_alone.append(part)
            elif isinstance(part, Part):
                if in_place and not part.file.is_replaceable:
                    raise InputError(
                        f"{part.file.name} is packed or is a stream, so it cannot be changed in place"
                    )
                try:
                    result.originals.append(Original.read(part, options, marks, result.left_alone.append))
                except FileError as error:
                    if not part.file.member:
                        raise
                    result.left_alone.append(error.rejected)
    if marks.mistake:
        raise InputError(marks.mistake)
    stored = list(posts)
    planner = _Planner(result, stored, folder_tags=folder_tags)
    if not planner.has_matches:
        problems = "".join(f" ({notice})" for notice in result.left_alone[:1])
        raise InputError(
            f"{name_of(original)} has none of this user's posts{problems}; "
            "give the very file or folder that they came from, as it was ingested"
        )
    result.noun = NOUNS[result.originals[0].part.format]
    for one in result.originals:
        is_edited = ingested is not None and digest(one.before) not in ingested
        planned = (planner.plan(one, record, replace=replace and not is_edited) for record in one.records)
        changes = {index: change for index, change in enumerate(planned) if change}
        try:
            _apply(one, changes, options, marks, result.left_alone)
            if changes and in_place and one.part.file.path:
                one.overwrite(one.part.file.path)
        except (InputError, OSError) as error:
            one.after, one.edits = one.before, ()
            result.left_alone.append(
                Notice(one.part.file.name, None, getattr(error, "strerror", "") or str(error))
            )
            continue
        for change in changes.values():
            result.changed += 1
            result.tagged += bool(change.added)
            result.added.update(change.added.values())
            result.removed.update(change.removed)
            result.respelt |= {tag: new for tag, new in change.added.items() if new != trimmed(tag)}
    return result


@dataclass(slots=True)
class _Change:
    """What happens to one record. `added` gives the spelling that is written for each new tag."""

    added: dict[str, str]
    removed: list[str]
    edits: list[Edit]


class _Planner:
    """Compares the records with their posts, and counts in the result what it will not change."""

    def __init__(self, result: WriteBack, posts: Sequence[Post], *, folder_tags: bool) -> None:
        self._result, self._folder_tags = result, folder_tags
        self._posts: dict[str, list[Post]] = defaultdict(list)  # Several of a site's ids may have one link.
        self._records: dict[str, list[Record]] = defaultdict(list)
        records = [record for original in result.originals for record in original.records]
        for record in records:
            self._records[record.item].append(record)
        self._doubtful: set[str] = set()  # These notes were edited, or their posts are of another folder.
        absent = []
        is_of_notes = any(original.part.format == markdown.NAME for original in result.originals)
        for post in posts:
            items = {canonical_item(link) for link in (post.item, post.url) if link} & self._records.keys()
            for item in items:
                self._posts[item].append(post)
                if is_of_notes and not _is_same_note(self._records[item][0], post):
                    self._doubtful.add(item)
            absent += [post] * (items <= self._doubtful)
            result.absent += not items
        self.has_matches = len(absent) < len(posts)
        result.unknown = sum(record.is_post and record.item not in self._posts for record in records)
        self._withholding = Withholding(list(map(self._use, records)), posts, absent)

    def _use(self, record: Record) -> Use:
        # A post that may be another note's can show that a tag is hidden, but never that it is public.
        is_unrelated = record.item in self._doubtful and record.secrecy <= Secrecy.UNMARKED
        posts = () if is_unrelated else self._posts.get(record.item, ())
        return Use(record.secrecy, record.tags, record.private_tags, posts)

    def plan(self, original: Original, record: Record, *, replace: bool) -> _Change | None:
        """Return what is to change in a record, if anything is."""

        def report(reason: str) -> None:
            self._result.left_alone.append(Notice(original.part.file.name, record.line, reason))

        posts, use = self._posts.get(record.item, ()), self._use(record)
        wanted = list(dict.fromkeys(tag for post in posts for tag in post.tags))
        if not (record.is_post and posts) or set(wanted) == set(record.tags):
            return None
        if record.item in self._doubtful:
            report(
                "its title or text is not its post's, so it was edited or is another note; ingest it again"
            )
            return None
        # The records of one item were merged, so a tag that any of them has is nothing new.
        same_item = [other for other in self._records[record.item] if other.is_post]
        present = {tag for other in same_item for tag in other.tags}
        present |= {trimmed(name) for other in same_item for name in other.folders if self._folder_tags}
        spans = record.spans()
        spell = spans[0].spell if spans else str
        spelt = {tag: tag if tag in present else trimmed(spell(tag)) for tag in wanted}
        added, withheld = self._gains(use, spelt, present)
        impossible = [tag for tag in wanted if tag.strip() and not spelt[tag]]
        for tag in impossible:
            report(f"its program allows no tag like {shown(tag)}; `tagrec-es merge-tags` can rename that")

        keys = {tag_key(new): tag for tag, new in spelt.items()}
        known = keys.keys() | map(_key, wanted)
        stale = [tag for tag in record.tags if tag_key(tag) not in known]
        removed = []
        if replace and not _is_edited(same_item, use.posts):
            listed = {_key(written.tag) for span in spans for written in span.tags}
            if not ((withheld or impossible) and len(added) < len(stale)):
                removed = [tag for tag in stale if tag_key(tag) in listed]
            unchanged = {tag_key(tag) for tag in present.intersection(spelt.values())}
            for old in record.tags:
                if (key := tag_key(old)) in listed and key in keys and key not in unchanged:
                    added[keys[key]] = spelt[keys[key]]  # Only its case has changed.
                    removed.append(old)
        self._result.withheld.update(withheld)
        self._result.kept.update(tag for tag in stale if tag not in removed)
        if not (added or removed):
            return None
        return _Change(added, removed, list(_edits(record.item, spans, list(added.values()), removed)))

    def _gains(self, use: Use, spelt: dict[str, str], present: set[str]) -> tuple[dict[str, str], list[str]]:
        """Return the tags that a record lacks: those to add with their spellings, and those to withhold."""
        added, withheld, taken = {}, [], set(map(tag_key, present))
        for tag, spelling in spelt.items():
            if not spelling or not taken.isdisjoint({_key(tag), tag_key(spelling)}):
                continue
            if self._withholding.forbids(use, (tag, spelling)):
                withheld.append(tag)
            else:
                added[tag] = spelling
                taken.add(tag_key(spelling))
        return added, withheld


def _edits(item: str, spans: Sequence[TagSpan], new: Sequence[str], removed: Sequence[str]) -> Iterator[Edit]:
    keys = set(map(tag_key, removed))
    for span in spans:
        gone = [written for written in span.tags if _key(written.tag) in keys]
        if gone or new:
            yield Edit(span.start, span.end, relisted(span, gone, new), item)
        new = ()


def _key(tag: str) -> str:
    return tag_key(trimmed(tag))


def _is_same_note(record: Record, post: Post) -> bool:
    """A path such as index.md names another note in each folder, so the title and the text must agree too."""
    return not (record.is_post and post.title) or (record.title, record.text) == (
        hash(post.title),
        hash(post.text),
    )


def _is_edited(records: Sequence[Record], posts: Sequence[Post]) -> bool:
    """Return whether the file is not as it was read, so that a tag which the posts lack may be a new one."""
    titles, texts = {hash(""), *(one.title for one in records)}, {hash(""), *(one.text for one in records)}
    return not any(hash(post.title) in titles and hash(post.text) in texts for post in posts)


def _apply(
    original: Original,
    changes: dict[int, _Change],
    options: Options,
    marks: MarkReader,
    left_alone: list[Notice],
) -> None:
    """Make the changes that read back as they are meant, and drop the others from `changes`.

    Raises:
        InputError: The changes would spoil the rest of the file.
    """
    file = original.part.file

    def drop(index: int, reason: str) -> None:
        del changes[index]
        left_alone.append(Notice(file.name, original.records[index].line, reason))

    for index, change in list(changes.items()):
        text = "".join(edit.text for edit in change.edits)
        if file.encoding_doubt and not "".join(change.added.values()).isascii():
            drop(index, f"{file.encoding_doubt}; name the encoding of its new tags with --encoding")
        elif not can_encode(text, file.encoding):
            drop(index, f"its new tags cannot be written in {encoding_name(file.encoding)}")
    while changes:
        edits = sorted(edit for change in changes.values() for edit in change.edits)
        content = spliced(original.before, file.encoding, edits)
        records = original.read_again(content, options, marks)
        if len(records) != len(original.records):
            raise InputError("its other records would not read back as they are")
        pairs = enumerate(zip(original.records, records, strict=True))
        wrong = {index for index, pair in pairs if not _is_as_meant(*pair, changes.get(index))}
        if not wrong:
            original.after, original.edits = content, edits
            return
        if wrong.isdisjoint(changes):
            raise InputError("its other records would not read back as they are")
        for index in sorted(wrong & changes.keys()):
            drop(index, "its tags are written in a form that cannot take this change")


def _is_as_meant(old: Record, new: Record, change: _Change | None) -> bool:
    if (old.title, old.text, old.rest) != (new.title, new.text, new.rest):
        return False
    before, after = set(map(tag_key, old.tags)), set(map(tag_key, new.tags))
    if change is None:
        return before == after
    added = set(map(tag_key, change.added.values()))
    removed = set(map(tag_key, change.removed)) - added
    # A tag that is taken off the list may stay in a note's text.
    listed = {_key(written.tag) for span in new.spans() for written in span.tags} if removed & after else ()
    return after - removed == (before - removed) | added and removed.isdisjoint(listed)
