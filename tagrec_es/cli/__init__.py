"""The `tagrec-es` command. Each subcommand imports the library only when it runs, so `--help` is quick."""

from __future__ import annotations

import sys
from io import TextIOWrapper
from typing import Any

import click

from tagrec_es.cli.demo import demo
from tagrec_es.cli.evaluate import evaluate
from tagrec_es.cli.export import export
from tagrec_es.cli.ingest import ingest
from tagrec_es.cli.manage import forget, reindex, remove, status
from tagrec_es.cli.output import printable
from tagrec_es.cli.people import similar_users, trending_tags, users
from tagrec_es.cli.reactions import dismiss, react, reactions, undismiss, unreact
from tagrec_es.cli.recommend import recommend, similar
from tagrec_es.cli.search import search_posts
from tagrec_es.cli.serve import serve
from tagrec_es.cli.suggest import suggest, suggest_new_tags
from tagrec_es.cli.tags import duplicate_tags, merge_tags, related_tags, remove_tags, tags
from tagrec_es.cli.train import train
from tagrec_es.cli.tune import tune
from tagrec_es.cli.vocabulary import vocabulary
from tagrec_es.errors import TagrecError


class _ErrorReportingGroup(click.Group):
    """Reports an expected error in one line, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one.
        except (TagrecError, OSError) as error:
            raise click.ClickException(printable(str(error))) from error


@click.group(cls=_ErrorReportingGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tagrec-es")
def main() -> None:
    """Suggest tags for what people save, and items to save next.

    Write options after the subcommand's name. Results go to standard output, and progress and errors to
    standard error. A table shows control characters as escapes, so that the terminal does not obey them.

    The exit status is 0 on success, even if nothing fits, 1 after an error, and 2 if the command line is
    wrong. It is 3 if some records were rejected or left alone, and the others were stored or written.
    """
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


for subcommand in (
    demo,
    ingest,
    suggest,
    suggest_new_tags,
    recommend,
    similar,
    react,
    unreact,
    reactions,
    dismiss,
    undismiss,
    search_posts,
    users,
    similar_users,
    trending_tags,
    tags,
    related_tags,
    duplicate_tags,
    merge_tags,
    remove_tags,
    vocabulary,
    train,
    evaluate,
    tune,
    export,
    remove,
    forget,
    reindex,
    status,
    serve,
):
    main.add_command(subcommand)
