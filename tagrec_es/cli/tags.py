"""The subcommands that count, compare, merge and remove a site's tags or one user's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from tagrec_es.cli import output
from tagrec_es.cli.store import StoreTarget, store_options
from tagrec_es.errors import InputError
from tagrec_es.results import MergePreview

if TYPE_CHECKING:
    from tagrec_es import Recommender, TagInfo

_user_option = click.option(
    "--user", help="Take this user's own tags, private ones too.  [default: everybody's public tags]"
)
_limit_option = click.option("--limit", type=click.IntRange(min=0), help="The most rows.  [default: all]")
_dry_run_option = click.option(
    "--dry-run", is_flag=True, help="List the spellings that would change, and change nothing."
)


@click.command()
@_user_option
@_limit_option
@output.json_option
@store_options
def tags(target: StoreTarget, user: str | None, limit: int | None, as_json: bool) -> None:
    """List the tags with their posts and people, commonest first."""
    with target.open() as recommender:
        found = recommender.tags(user)
        if not found:
            _explain_empty(recommender, user, "There are no tags yet.")
    _print_counts(found[:limit], as_json)
    _note_cut(found, limit, "tags")


@click.command("related-tags")
@click.argument("tag")
@_user_option
@click.option("--limit", type=int, default=20, show_default=True, help="The most tags.")
@output.json_option
@store_options
def related_tags(target: StoreTarget, tag: str, user: str | None, limit: int, as_json: bool) -> None:
    """List the tags that go with TAG.

    The counts are of the posts that have both tags.
    """
    with target.open() as recommender:
        found = recommender.related_tags(tag, user=user, limit=limit)
        if limit and not found:
            _explain_empty(recommender, user, f"No post has {tag!r} together with another tag.")
    _print_counts(found, as_json)


@click.command("duplicate-tags")
@click.argument("names", metavar="[TAG]...", nargs=-1)
@click.option("--ignore", is_flag=True, help="Leave the group of these TAGs out, until it gains another.")
@click.option("--unignore", is_flag=True, help="List the group of these TAGs again.")
@click.option("--ignored", is_flag=True, help="List the groups that are left out.")
@_user_option
@_limit_option
@output.json_option
@store_options
def duplicate_tags(
    target: StoreTarget,
    names: tuple[str, ...],
    ignore: bool,
    unignore: bool,
    ignored: bool,
    user: str | None,
    limit: int | None,
    as_json: bool,
) -> None:
    """List groups of tags that probably mean one thing, surest first.

    Each tag is shown with its number of posts. Check a group, and then give it to merge-tags or to --ignore.
    """
    if ignore + unignore + ignored > 1 or bool(names) != (ignore or unignore):
        raise click.UsageError("give either --ignore TAG..., --unignore TAG... or --ignored, or none of them")
    with target.open() as recommender:
        if names:
            (recommender.ignore_duplicates if ignore else recommender.unignore_duplicates)(names, user=user)
        if names or ignored:
            _print_ignored(recommender, user, limit, as_json)
        else:
            _print_duplicates(recommender, user, limit, as_json)


def _print_ignored(recommender: Recommender, user: str | None, limit: int | None, as_json: bool) -> None:
    if not (groups := recommender.ignored_duplicates(user)):
        _explain_empty(recommender, user, "No group of tags in use is ignored.")
    if as_json:
        output.print_json(groups[:limit])
    elif rows := [[", ".join(group)] for group in groups[:limit]]:
        output.print_table(["ignored"], rows)
    _note_cut(groups, limit, "groups")


def _print_duplicates(recommender: Recommender, user: str | None, limit: int | None, as_json: bool) -> None:
    if not (groups := recommender.duplicate_tags(user)):
        others = ", but for those that --ignored lists" * bool(recommender.ignored_duplicates(user))
        _explain_empty(recommender, user, f"No tags look like duplicates{others}.")
    if as_json:
        output.print_json([list(map(asdict, group)) for group in groups[:limit]])
    elif rows := [(_with_posts(group[:1]), _with_posts(group[1:])) for group in groups[:limit]]:
        output.print_table(["keep", "merge"], rows)
    _note_cut(groups, limit, "groups")


@click.command("merge-tags")
@click.argument("names", metavar="TAG...", nargs=-1, required=True)
@click.option("--into", metavar="TAG", required=True, help="The tag that they become. It may be new.")
@_user_option
@click.option("--children", is_flag=True, help="Rename TAG/CHILD along with TAG, at any depth.")
@_dry_run_option
@output.json_option
@store_options
def merge_tags(
    target: StoreTarget,
    names: tuple[str, ...],
    into: str,
    user: str | None,
    children: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Replace some tags with one on every post, or rename a tag.

    Nothing else in a post changes. A merge cannot be undone. If it is killed, run it again.

    With --user, a tag that the user has used only in private stays private. Without it, public tags
    stay public.
    """
    with target.open() as recommender:
        call = recommender.preview_merge if dry_run else recommender.merge_tags
        with output.progress() as report:
            result = call(names, into, user=user, children=children, progress=report)
        _print_changes(recommender, user, result, f"No post has a tag to turn into {into!r}.", as_json)


@click.command("remove-tags")
@click.argument("names", metavar="TAG...", nargs=-1, required=True)
@_user_option
@_dry_run_option
@output.json_option
@store_options
def remove_tags(
    target: StoreTarget, names: tuple[str, ...], user: str | None, dry_run: bool, as_json: bool
) -> None:
    """Take some tags off every post.

    Nothing else in a post changes. This cannot be undone. If it is killed, run it again.
    """
    with target.open() as recommender:
        with output.progress() as report:
            result = (
                recommender.preview_merge(names, None, user=user, progress=report)
                if dry_run
                else recommender.remove_tags(names, user=user, progress=report)
            )
        _print_changes(recommender, user, result, "No post has a tag to remove.", as_json)


def _print_changes(
    recommender: Recommender, user: str | None, result: int | MergePreview, if_none: str, as_json: bool
) -> None:
    """Print how many posts were changed, or what a dry run has found."""
    if result in (0, MergePreview()):
        _explain_empty(recommender, user, if_none)
    if isinstance(result, int):
        if as_json:
            output.print_json({"posts": result, "dry_run": False})
        else:
            click.echo(f"Changed {output.counted(result, 'post')}.")
    elif as_json:
        output.print_json(asdict(result) | {"dry_run": True})
    else:
        if rows := [(one.tag, one.into or "(removed)", f"{one.posts:,}") for one in result.spellings]:
            output.print_table(["tag", "becomes", "posts"], rows)
        click.echo(f"Would change {output.counted(result.posts, 'post')}.")
        if result.refused:
            click.echo(f"Would leave {output.counted(result.refused, 'post')} where a new name is too long.")


def _print_counts(found: Sequence[TagInfo], as_json: bool) -> None:
    if as_json:
        output.print_json(list(map(asdict, found)))
    elif found:
        rows = ((info.tag, f"{info.posts:,}", f"{info.users:,}") for info in found)
        output.print_table(["tag", "posts", "users"], rows)


def _with_posts(found: Sequence[TagInfo]) -> str:
    return ", ".join(f"{info.tag} ({info.posts:,})" for info in found)


def _note_cut(found: Sequence[object], limit: int | None, what: str) -> None:
    if limit is not None and limit < len(found):
        output.note(f"The list is cut to {limit:,} of its {len(found):,} {what}.")


def _explain_empty(recommender: Recommender, user: str | None, finding: str) -> None:
    """Say that nothing was found, and whether that may be because of whose tags were read."""
    if user is not None and not recommender.search_posts(user, limit=1):
        raise InputError(f"the store has no posts by {user!r}")
    output.note(finding)
    if user is None and recommender.status().private_posts:
        output.note("Only public tags were read. Give --user to take that person's private ones too.")
