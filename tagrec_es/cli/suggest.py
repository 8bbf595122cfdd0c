"""The subcommands that suggest tags for one post, or for all of a user's untagged posts."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from tagrec_es.cli import output
from tagrec_es.cli.options import method_option
from tagrec_es.cli.store import StoreTarget, store_options
from tagrec_es.cli.train import advise_training
from tagrec_es.errors import InputError

if TYPE_CHECKING:
    from tagrec_es import Recommender, TagSuggestion

_FILTERS = "only_mine", "allow", "deny", "min_score", "min_users"


def _post_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the arguments that describe a post."""
    for option in (
        click.option("--text", default="", help="A description, an abstract or a body."),
        click.option("--title", default="", help="The same as TITLE."),
        click.option("--url", default="", help="The link, where --item is the site's own id."),
        click.option("--item", help="The link or id of what is being saved."),
        click.option("--user", help="The user whose tagging habits to follow."),
        click.argument("words", metavar="[TITLE]", nargs=-1),
    ):
        command = option(command)
    return command


@click.command()
@_post_options
@click.option("--tag", "tags", multiple=True, help="A tag that is already chosen. May be repeated.")
@click.option("--untagged", is_flag=True, help="Propose tags for each of the user's untagged posts.")
@click.option(
    "--apply", is_flag=True, help="With --untagged: store the proposals of at least --min-score, or 0.5."
)
@click.option("--limit", type=int, default=5, show_default=True, help="The most tags for a post.")
@method_option(
    "star, star-literal, bll, bll-ac, folkrank, autotag or popular.  [default: the learned ranker]"
)
@click.option("--prefix", help="Complete this text: suggest only tags with a word that starts with it.")
@click.option("--only-mine", is_flag=True, help="Suggest only tags that the user has used.")
@click.option("--new-tags", is_flag=True, help="Also offer phrases that are nobody's tag yet.")
@click.option("--fill", is_flag=True, help="List as many as --limit, however unlikely the last ones are.")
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
    url: str,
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
    post: dict[str, Any] = {"item": item, "url": url, "title": title, "text": text, "tags": tags}
    described = any(post.values())
    post["user"] = user
    if untagged and (user is None or described):
        raise click.UsageError("--untagged takes --user, and no title, text, item, url or tag")
    if given["only_mine"] and user is None:
        raise click.UsageError("--only-mine goes with --user")
    if apply and not untagged:
        raise click.UsageError("--apply goes with --untagged")
    if not (described or user or given["prefix"]):
        raise click.UsageError("give a title, or any of --text, --item, --url, --tag, --prefix and --user")
    with target.open() as recommender:
        if untagged and user is not None:
            _backlog(recommender, user, options, apply, as_json)
            return
        found = recommender.suggest_tags(**post, **options)
        if not found:
            output.note(_why_empty(recommender, post, options))
    _show(found, as_json)


@click.command()
@_post_options
@click.option("--limit", type=int, default=3, show_default=True, help="The most tags.")
@output.json_option
@store_options
def suggest_new_tags(
    target: StoreTarget, words: tuple[str, ...], title: str, as_json: bool, **post: Any
) -> None:
    """Suggest phrases of a post that are nobody's tag yet."""
    if not ((title := " ".join([title, *words]).strip()) or post["text"]):
        raise click.UsageError("give a title or --text")
    with target.open() as recommender:
        found = recommender.suggest_new_tags(title=title, **post)
        if not found and recommender.vocabulary().closed:
            output.note("The list of tags is closed, so it allows no new tag.")
        elif not found and post["limit"]:
            output.note("The post has no phrase that could be a new tag.")
    _show(found, as_json)


def _show(found: list[TagSuggestion], as_json: bool) -> None:
    if as_json:
        output.print_json(list(map(output.result_json, found)))
    elif found:
        print_tags(found)


def _why_empty(recommender: Recommender, post: dict[str, Any], options: dict[str, Any]) -> str:
    """Return why a call gave no tags, by asking again with fewer options."""
    if not options["limit"]:
        return "No tag is listed, because --limit is 0."
    if not recommender.suggest_tags(prefix=" ", user=post["user"]):  # Every tag matches a blank prefix.
        if post["user"] is not None:
            return "No tags yet: neither this user's posts nor the public ones have any."
        status = recommender.status()
        if 0 < status.private_posts == status.posts:
            return "All the posts are private. Give --user to use that person's own."
        return "No tags yet in public. Private posts and tags serve only their owner, whom --user names."
    if options.get("prefix") and not recommender.suggest_tags(prefix=options["prefix"], user=post["user"]):
        return "No tag matches --prefix."
    filters = [f"--{name.replace('_', '-')}" for name in _FILTERS if options.get(name)]
    unfiltered = {name: value for name, value in options.items() if name not in _FILTERS}
    if filters and recommender.suggest_tags(**post, **unfiltered):
        return f"Some tags fit, but none passes {' and '.join(filters)}."
    return "No tag fits: nothing in the store points to a further tag for this post."


def print_tags(found: list[TagSuggestion], title: str = "") -> None:
    """Print suggestions as a table with their scores and reasons."""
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
    if proposals and not options.get("method"):
        advise_training(recommender, user)
