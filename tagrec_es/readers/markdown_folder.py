"""Tell which files of a folder are notes, and which program keeps them."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import regex

from tagrec_es.errors import InputError
from tagrec_es.readers import front_matter
from tagrec_es.readers.files import File
from tagrec_es.readers.privacy import leaves
from tagrec_es.readers.privacy_words import as_word, yes_or_no
from tagrec_es.readers.records import Skipped, word_set

_NOTE = re.compile(r"\.(?:md|markdown|mdown|mkd|mkdn|mdx)\Z", re.IGNORECASE)
_ABOUT_THE_FOLDER = re.compile(
    r"(?:README|LICEN[CS]E|CHANGELOG|CONTRIBUTING|CODE_OF_CONDUCT)(?:[._-]\w+)?\.md"
)
_SITE = re.compile(r"(?:_config|config|hugo|zola)\.(?:toml|ya?ml)\Z|(?:content|_posts|config/_default)/")
_CONFIGURATION = re.compile(r"(?:config|hugo|zola)\.(?:toml|ya?ml)\Z|config/_default/")
_NEVER_CONTENT = word_set("_site _includes _layouts _templates exampleSite")
_TEMPLATES = word_set("templates Templates archetypes scaffolds")
# In a folder of notes, these may well be topics.
_NOT_A_SITES_CONTENT = word_set("public resources themes layouts static assets vendor _vendor build dist")
_TAG_SIGNS = r"\w/\p{So}-"
VAULT_TAG = regex.compile(rf"(?!\d++(?![\w/-]))[{_TAG_SIGNS}]++")
"""What Obsidian takes for a tag: letters, digits, emoji, `_`, `-` and `/`, but not digits alone."""
_BETWEEN_WORDS = regex.compile(rf"(?<=\w)(?:\s*+[,.:;&·・]\s*+|['’]|\s++)(?=[{_TAG_SIGNS}])")


class Style(NamedTuple):
    """How a list of tags is written."""

    key: str
    quote: str
    indent: int | None
    """How far the dashes of a YAML block list are from its key. It is None for a list in brackets."""
    is_nested: bool
    """Whether the key is under `taxonomies`."""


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
        styles: How many notes of each syntax have each style of list. Reading the notes counts them.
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
        self.styles: dict[str, Counter[Style]] = defaultdict(Counter)
        self._unread = _TEMPLATES | _NOT_A_SITES_CONTENT if is_site else _TEMPLATES
        has_content = any(member.startswith("content/") for member in members)
        self._content = (
            "content" if has_content and any(map(_CONFIGURATION.match, members)) and is_site else ""
        )
        """The start of the path of every note that is read."""
        self._templates = tuple(_templates_of_vault(root)) if root else ()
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
        is_outside = not file.member.startswith(self._content) or file.member.startswith(self._templates)
        if is_outside or parts[0] in self._unread or not _NEVER_CONTENT.isdisjoint(parts):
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

    def usual_style(self, syntax: str) -> Style:
        """Return the style that most notes of a syntax have, or else the one that its programs write."""
        default = Style("tags", "", 2 if syntax == front_matter.YAML else None, self.is_zola)
        return max(styles := self.styles[syntax], key=styles.__getitem__, default=default)

    def bare(self, tag: str) -> str:
        """Return a tag of a list as the folder's program reads it."""
        return tag.lstrip("#") if self.is_vault else tag

    def spell(self, tag: str) -> str:
        """Return a new tag in a form that the folder's program accepts, or an empty string if it has none."""
        if not self.is_vault:
            return tag
        return tag if VAULT_TAG.fullmatch(tag := _BETWEEN_WORDS.sub("-", self.bare(tag))) else ""


def _templates_of_vault(root: Path) -> Iterator[str]:
    """Yield the folders that a vault's settings name for templates, each with a slash at its end."""
    for settings, key in (("templates", "folder"), ("plugins/templater-obsidian/data", "templates_folder")):
        with suppress(OSError, ValueError, LookupError, TypeError):
            if folder := str(json.loads((root / f".obsidian/{settings}.json").read_bytes())[key]).strip("/"):
                yield f"{folder}/"


def _text(file: File) -> str:
    with suppress(InputError):
        return file.text()
    return ""


def _is_draft_section(index: File) -> bool:
    try:
        front = front_matter.parse(index.text())
        marks = [*leaves("draft", front.get("draft")), *leaves("", front.get("cascade"))]
    except InputError:
        return True
    return any(
        path.lower() in ("draft", ".draft") and yes_or_no(as_word(mark)) == "yes" for path, mark in marks
    )
