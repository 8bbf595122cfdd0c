"""The `suggest` subcommand, which suggests tags for one post or for all of a user's untagged posts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from tagrec_es.cli import output
from tagrec_es.cli.options import method_option
from tagrec_es.cli.store import StoreTarget, store_options
from tagrec_es.errors import InputError

if TYPE_CHECKING:
    from tagrec_es import Recommender, TagSuggestion


@click.command()
@click.argument("words", metavar="[TITLE]", nargs=-1)
@click.option("--user", help="The user whose tagging habits to follow.")
@click.option("--item", help="The link or id of what is being saved.")
@click.option("--title", default="", help="The same as TITLE.")
@click.option("--text", default="", help="A description, an abstract or a body.")
@click.option("--tag", "tags", multiple=True, help="A tag that is already chosen. May be repeated.")
@click.option("--untagged", is_flag=True, help="Propose tags for each of the user's untagged posts.")
@click.option(
    "--apply", is_flag=True, help="With --untagged: store the proposals of at least --min-score, or 0.5."
)
@click.option("--limit", type=int, default=5, show_default=True, help="The most tags for a post.")
@method_option("star, star-literal, bll, autotag or popular.  [default: the learned ranker]")
@click.option("--prefix", help="Suggest only tags that start with this text.")
@click.option("--only-mine", is_flag=True, help="Suggest only tags that the user has used.")
@click.option("--new-tags", is_flag=True, help="Also offer words that are nobody's tag yet.")
@click.option("--allow", multiple=True, help="Suggest no tags but these. May be repeated.")
@click.option("--deny", multiple=True, help="Never suggest this tag. May be repeated.")
@click.option(
    "--alias", multiple=True, metavar="TAG=TARGET", help="Count one tag as another. May be repeated."
)
@click.option("--min-score", type=float, help="Leave out tags that score less.")
@click.option(
    "--min-users", type=int, help="How many people must have used a tag that is not the user's own."
)
@output.json_option
@store_options
def suggest(
    target: StoreTarget,
    words: tuple[str, ...],
    user: str | None,
    item: str | None,
    title: str,
    text: str,
    tags: tuple[str, ...],
    untagged: bool,
    apply: bool,
    limit: int,
    alias: tuple[str, ...],
    as_json: bool,
    **given: Any,
) -> None:
    """Suggest tags for a post."""
    if not all("=" in pair for pair in alias):
        raise InputError("--alias takes TAG=TARGET")
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    options["limit"] = limit
    options["allow"] = given["allow"] or None
    options["aliases"] = dict(pair.split("=", 1) for pair in alias)
    title = " ".join([title, *words]).strip()
    described = title or text or item or tags
    if untagged and (user is None or described):
        raise click.UsageError("--untagged takes --user, and no title, text, item or tag")
    if given["only_mine"] and user is None:
        raise click.UsageError("--only-mine goes with --user")
    if apply and not untagged:
        raise click.UsageError("--apply goes with --untagged")
    if not (described or user or given["prefix"]):
        raise click.UsageError("give a title, or any of --text, --item, --tag, --prefix and --user")
    with target.open() as recommender:
        if untagged and user is not None:
            _backlog(recommender, user, options, apply, as_json)
            return
        found = recommender.suggest_tags(user=user, item=item, title=title, text=text, tags=tags, **options)
    if as_json:
        output.print_json(list(map(output.result_json, found)))
    else:
        print_tags(found)


def print_tags(found: list[TagSuggestion], title: str = "") -> None:
    """Print suggestions as a table with their scores and reasons."""
    if not found:
        output.note("No tag fits.")
        return
    rows = [
        (suggestion.tag, f"{suggestion.score:.2f}", "; ".join(map(str, suggestion.reasons)))
        for suggestion in found
    ]
    output.print_table(["tag", "score", "why"], rows, title)


def _backlog(
    recommender: Recommender, user: str, options: dict[str, Any], apply: bool, as_json: bool
) -> None:
    with output.progress() as report:
        proposals = recommender.tag_backlog(user, apply=apply, progress=report, **options)
    if not proposals and not any(recommender.posts(user)):
        raise InputError(f"the store has no posts by {user!r}")
    if as_json:
        output.print_json(
            [
                {"item": p.post.item, "title": p.post.title, "tags": list(map(output.result_json, p.tags))}
                for p in proposals
            ]
        )
    elif proposals:
        rows = [
            (p.post.item, p.post.title, ", ".join(f"{t.tag} ({t.score:.2f})" for t in p.tags))
            for p in proposals
        ]
        output.print_table(["item", "title", "tags"], rows)
    proposed, stored = sum(bool(p.tags) for p in proposals), sum(p.stored for p in proposals)
    done, what = (stored, "were tagged") if apply else (proposed, "have a proposal")
    output.note(f"{done:,} of {len(proposals):,} untagged posts {what}.")
    if done < proposed:
        output.note(f"{proposed - done:,} more changed meanwhile, and were left as they are.")
