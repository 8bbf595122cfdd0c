"""Read a Stack Exchange dump's `Posts.xml`. A post is a question, and its item is the question's `Id`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from tagrec_es.readers.files import File
from tagrec_es.readers.markup import text_of, xml_rows
from tagrec_es.readers.records import Entry, Options, Record, Rejected, Skipped, word_set

NAME = "Stack Exchange"
FILES: tuple[str, ...] = ("posts.xml",)

_ROW = re.compile(r"<row\s[^<]*?\bPostTypeId\s*=")
_TAG = re.compile(r"[^<>|]+")  # Dumps have `<a><b>` up to 2023, and `|a|b|` since.
_STANDARD = word_set(
    "Id PostTypeId AcceptedAnswerId CreationDate DeletionDate Score ViewCount Body OwnerUserId Title Tags "
    "OwnerDisplayName LastEditorUserId LastEditorDisplayName LastEditDate LastActivityDate AnswerCount "
    "CommentCount FavoriteCount ClosedDate CommunityOwnedDate ContentLicense",
)
_NOT_QUESTION = Skipped("answers and wiki pages")
_NO_OWNER = Skipped("questions whose asker's account is gone")


def recognises(head: str) -> bool:
    return head.lstrip().startswith("<") and _ROW.search(head) is not None


def read(file: File, options: Options, files: Mapping[str, File] = {}) -> Iterator[Record]:
    for line, fields, fault in xml_rows(file, "row"):
        if fault:
            yield Rejected(file.name, line, fault)
        elif fields.get("PostTypeId") != "1":
            yield _NOT_QUESTION
        elif not fields.get("OwnerUserId"):
            yield _NO_OWNER
        else:
            yield Entry(
                line,
                item=fields.get("Id", ""),
                user=fields["OwnerUserId"],
                tags=_TAG.findall(fields.get("Tags", "")),
                title=fields.get("Title", ""),
                text=text_of(fields.get("Body", "")),
                time=fields.get("CreationDate"),
                private="DeletionDate" in fields,  # The site no longer shows it.
                other=[pair for pair in fields.items() if pair[0] not in _STANDARD],
            )


def main_file(files: Mapping[str, File]) -> File | None:
    file = files.get("posts.xml")
    return file if file and recognises(file.head) else None
