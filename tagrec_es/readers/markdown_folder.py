"""Tell which files of a folder are notes, and which program keeps them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from tagrec_es.errors import InputError
from tagrec_es.readers import front_matter
from tagrec_es.readers.files import File
from tagrec_es.readers.privacy_words import as_word, yes_or_no
from tagrec_es.readers.records import Skipped, word_set

if TYPE_CHECKING:
    from tagrec_es.readers.front_matter_tags import Style

_NOTE = re.compile(r"\.(?:md|markdown|mdown|mkd|mkdn|mdx)\Z", re.IGNORECASE)
_ABOUT_THE_FOLDER = re.compile(
    r"(?:README|LICEN[CS]E|CHANGELOG|CONTRIBUTING|CODE_OF_CONDUCT)(?:[._-]\w+)?\.md"
)
_SITE = re.compile(r"(?:_config|config|hugo|zola)\.(?:toml|ya?ml)\Z|(?:content|_posts|config/_default)/")
_NEVER_CONTENT = word_set("_site _includes _layouts _templates exampleSite")
_TEMPLATES = word_set("templates Templates archetypes scaffolds")
# In a folder of notes, these may well be topics.
_NOT_A_SITES_CONTENT = word_set("public resources themes layouts static assets vendor _vendor build dist")


def is_note(file: File) -> bool:
    """Return whether a file has the name of a note."""
    return bool(_NOTE.search(file.name)) and not _ABOUT_THE_FOLDER.fullmatch(file.member)


def has_front_matter(file: File) -> bool:
    """Return whether a file opens as a note does. A copy is read, so that its encoding stays undecided."""
    with suppress(InputError):
        return front_matter.OPENING.match(replace(file).head) is not None
    return False


class Folder:
    """What a folder of Markdown shows about all of its notes.

    Attributes:
        is_vault: Whether Obsidian keeps the folder, so that a `#tag` in the text is a tag.
        is_jekyll: Whether `tags: a b` is sure to be two tags.
        is_hugo: Whether `tags: a b` is one tag, as it is in Hugo and Hexo.
        is_zola: Whether the tags belong under `taxonomies`.
        styles: How many notes have each style of list, in TOML and otherwise. Reading the notes counts them.
        nested: How many notes have their tags under `taxonomies`, and how many do not.
    """

    def __init__(self, files: Sequence[File]) -> None:
        members = {file.member: file for file in files}
        first = files[0]
        depth = first.member.count("/")
        root = first.path.absolute().parents[depth].resolve() if first.path else None
        # The folder may be a part of a site or vault.
        self._above = root.parts if root else ()
        around = [root, *root.parents] if root else []
        self.is_vault = any((folder / ".obsidian").is_dir() for folder in around)
        is_site = not self.is_vault and any(map(_SITE.match, members))
        paths = "\n".join("/".join(("", *self._above[-2:], member)) for member in members)
        self.is_jekyll = "/_posts/" in paths and "/source/_posts/" not in paths
        self.is_hugo = not (self.is_jekyll or self.is_vault) and ("/content/" in paths or "/_posts/" in paths)
        config = members.get("zola.toml") or members.get("config.toml")
        self.is_zola = bool(config and re.search(r"^base_url\b", _text(config), re.MULTILINE))
        self.styles: dict[bool, Counter[Style]] = defaultdict(Counter)
        self.nested: Counter[bool] = Counter()
        self._unread = _TEMPLATES | _NOT_A_SITES_CONTENT if is_site else _TEMPLATES
        self._seen = {root / member for member in members} if root else set()
        self._draft_sections = set()
        for file in filter(is_note, files):
            # Naming the encoding of a few old notes must not garble the others.
            file.prescribed_encoding, file.given_encoding = file.given_encoding, None
            if file.base_name.startswith("_index.") and _is_draft_section(file):
                self._draft_sections.add(PurePosixPath(file.member).parent)

    def skipped(self, file: File) -> Skipped | None:
        """Return why a file is not read, or None if it is a note."""
        if file.path and file.path.is_symlink():
            target = file.path.resolve()
            if target in self._seen or not _NOTE.search(target.name):
                return Skipped("symbolic links to folders, or to anything but a note elsewhere")
            self._seen.add(target)
        if not is_note(file):
            return Skipped("files that are not notes")
        parts = file.member.split("/")
        if parts[0] in self._unread or not _NEVER_CONTENT.isdisjoint(parts):
            return Skipped("notes in folders of themes, templates or built pages")
        if file.base_name.startswith("_index."):  # Zola refuses to build a site in which one has tags.
            return Skipped("pages that list a section")
        return None

    def is_draft(self, file: File) -> bool:
        """Return whether a note is in a folder of drafts, or in a section that is marked as a draft."""
        path = PurePosixPath(file.member)
        names = {part.lower() for part in (*self._above[-1:], *path.parts)}
        in_section = bool(self._draft_sections) and not self._draft_sections.isdisjoint(path.parents)
        return in_section or "_drafts" in self._above or not names.isdisjoint({"_drafts", "drafts"})


def _text(file: File) -> str:
    with suppress(InputError):
        return file.text()
    return ""


def _is_draft_section(index: File) -> bool:
    try:
        root = front_matter.parse(index.text()).root
    except InputError:
        return True
    cascade = root.get("cascade")
    rules = cascade.value if cascade and isinstance(cascade.value, list) else [cascade]
    return any(rule and yes_or_no(as_word(rule.text("draft"))) == "yes" for rule in (root, *rules))
