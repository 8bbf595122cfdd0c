"""Writes the library's and the command's reference from the docstrings and `--help`. `make docs` runs it."""

import ast
import inspect
import re
import textwrap
from collections import Counter, defaultdict
from itertools import chain, pairwise
from pathlib import Path

import click

import tagrec_es
from tagrec_es import Recommender, evaluation, readers, results, writers
from tagrec_es.cli import main
from tagrec_es.errors import Refusal
from tagrec_es.evaluation.results import Estimate, Group, MethodResult
from tagrec_es.readers.base_reading import BaseReading
from tagrec_es.readers.vocabulary import read_vocabulary

FOLDER = Path(__file__).with_name("reference")
NOTICE = "`make docs` writes this page from {}, so make any change there."
SECTION = re.compile(r"^(Args|Attributes|Returns|Raises):\n((?: {4}.*\n?)+)", re.MULTILINE)
SHARED_ARGUMENTS = "progress:", "now:", "selection:", "scratch:"
COMMON_ERRORS = "InputError:", "StoreUnavailableError:"
"""An entry for one of these is not repeated under each call, if several calls have it word for word."""


def exported(module):
    return [getattr(module, name) for name in module.__all__ if name not in ("Entry", "WRITERS")]


def members(cls):
    """Return the public methods and properties that a class itself defines."""
    public = {name: value for name, value in vars(cls).items() if not name.startswith("_")}
    return {name: one for name, one in public.items() if inspect.isfunction(one) or isinstance(one, property)}


def chapters():
    """Return the heading of each chapter of the library's page, with what it describes by name."""
    public = [one for one in exported(tagrec_es) if one is not Recommender]
    errors = [one for one in public if inspect.isclass(one) and issubclass(one, Exception)]
    others = {
        "Types": [*(one for one in public if one not in errors), results.RankerReport],
        "Errors": [*errors, Refusal],
        "tagrec_es.readers": [*exported(readers), BaseReading, read_vocabulary],
        "tagrec_es.writers": exported(writers),
        "tagrec_es.evaluation": [*exported(evaluation), Group, MethodResult, Estimate],
    }
    named = {title: {one.__name__: one for one in listed} for title, listed in others.items()}
    calls = {f"Recommender.{name}": one for name, one in members(Recommender).items()}
    return {"Calls": {"Recommender": Recommender} | calls} | named


def line(text):
    return " ".join(text.split())


def parsed(thing):
    """Return a docstring's paragraphs, and the entries of its sections as pairs of a section and a text."""
    doc = inspect.getdoc(thing) or ""
    entries = [
        (title, line(entry))
        for title, body in SECTION.findall(doc)
        for entry in ([body] if title == "Returns" else re.split(r"\n {4}(?! )", body))
    ]
    return [line(part) for part in SECTION.sub("", doc).split("\n\n") if part.strip()], entries


def bullet(section, text):
    if section == "Returns":
        return f"- Returns: {text}"
    return "- {}`{}`: {}".format("Raises " * (section == "Raises"), *text.split(": ", 1))


def signature(name, thing):
    """Return how something is called, with its defaults and without the types of its arguments."""
    if isinstance(thing, property):
        return f"`{name}: {thing.fget.__annotations__['return']}`"
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return f"`class {name}({', '.join(base.__name__ for base in thing.__bases__)})`"
    found = inspect.signature(thing)
    plain = [one.replace(annotation=one.empty) for one in found.parameters.values() if one.name != "self"]
    result = "" if inspect.isclass(thing) else f" -> {found.return_annotation}"
    return (
        f"`{name}{re.sub('<factory>|<function .*? at .*?>', '...', str(inspect.Signature(plain)))}{result}`"
    )


def attributes(cls):
    """Yield a line for each field that has a docstring, and for each property and method of a plain type."""
    body = ast.parse(textwrap.dedent(inspect.getsource(cls))).body[0].body
    for field, after in pairwise(body):
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
            yield f"- `{field.target.id}`: {line(after.value.value)}"
    if cls not in (Recommender, tagrec_es.Settings, evaluation.Selection):
        for name, member in members(cls).items():
            yield f"- {signature(name, member)}: {' '.join(parsed(member)[0])}"


def library():
    described = chapters()
    counts = Counter(
        entry for some in described.values() for one in some.values() for entry in parsed(one)[1]
    )
    repeated = [entry for entry, count in counts.items() if count > 2]
    shared = [entry for entry in repeated if entry[1].startswith(SHARED_ARGUMENTS + COMMON_ERRORS)]
    yield "# The library"
    yield NOTICE.format("the docstrings") + " [The guide](../guide/python.md) has examples."
    yield " · ".join(f"[{title}](#{title.lower().replace('.', '')})" for title in [*described, "Reasons"])
    yield (
        "Any call raises `InputError` if an argument has the wrong type or is past its limit, and "
        "`StoreUnavailableError` if the store does not answer in full. Several calls take these:"
    )
    yield "\n".join(bullet(*entry) for entry in shared if entry[0] == "Args")
    for title, things in described.items():
        yield f"## {title}"
        for name, thing in things.items():
            prose, entries = parsed(thing)
            yield from (f"### {name}", signature(name.removeprefix("Recommender."), thing), *prose)
            own = [bullet(*entry) for entry in entries if entry not in shared]
            yield "\n".join([*own, *(attributes(thing) if inspect.isclass(thing) else ())])
    yield "## Reasons"
    yield (
        "These are the kinds of [`Reason`](#reason), with their English phrases. `{it}` and `{word}` quote "
        "the `subject` if there is one, and `{posts}`, `{items}` and `{people}` agree with the number."
    )
    rows = (f"| `{kind}` | {phrase} |" for kind, phrase in results._PHRASES.items())
    yield "\n".join(["| Kind | Phrase |", "|---|---|", *rows])


def subcommands(group, path=""):
    for name, one in group.commands.items():
        if isinstance(one, click.Group):
            yield from subcommands(one, f"{name} ")
        else:
            yield path + name, one


def prose_of(text):
    """Return the paragraphs of a help text, with its options and patterns as code."""
    marked = re.sub(r"(?<![\w`-])(--[a-z][a-z-]*|[\w:-]+\*)", r"`\1`", inspect.cleandoc(text))
    return [line(part) for part in marked.split("\n\n")]


def option_line(option):
    """Describe an option from its own fields, since the layout of `--help` changes with click's version."""
    is_choice = isinstance(option.type, click.Choice)
    value = option.metavar or (
        "|".join(option.type.choices) if is_choice else option.type.name.split()[0].upper()
    )
    usage = ", ".join(option.opts + option.secondary_opts) + ("" if option.is_flag else f" {value}")
    notes = [
        *prose_of(option.help),
        f"Default: `{option.default}`." if option.show_default else "",
        f"Variable: `{option.envvar}`." if option.show_envvar else "",
        "Required." if option.required else "",
    ]
    return f"- `{usage}`: " + re.sub(r"\[default: (.*?)\]", r"Default: \1.", line(" ".join(notes)))


def shared_options(options):
    """Return the groups of options that are long or common enough to list once, by their subcommands."""
    takers, groups = defaultdict(list), defaultdict(list)
    for name, some in options.items():
        for option in some:
            takers[option].append(name)
    for option, names in takers.items():
        groups[tuple(names)].append(option)
    return {names: some for names, some in groups.items() if len(names) > 2 and len(names) * len(some) > 10}


def as_code(names):
    return ", ".join(f"`{name}`" for name in names)


def command():
    commands = dict(subcommands(main))
    options = {
        name: [option_line(option) for option in one.params if isinstance(option, click.Option)]
        for name, one in commands.items()
    }
    shared = shared_options(options)
    general = {names: some for names, some in shared.items() if len(names) > len(commands) / 2}
    yield from ("# The command", NOTICE.format("`--help`"), *prose_of(main.help))
    yield " · ".join(f"[{name}](#{name.replace(' ', '-')})" for name in commands)
    for names, some in general.items():
        others = [name for name in commands if name not in names]
        yield from (f"Every subcommand {f'but {as_code(others)} ' if others else ''}takes:", "\n".join(some))
    for name, one in commands.items():
        usage = " ".join(one.collect_usage_pieces(click.Context(one)))
        yield from (f"## {name}", f"`tagrec-es {name} {usage}`", *prose_of(one.help))
        yield "\n".join(option for option in options[name] if option not in chain(*shared.values()))
        if any(name in names for names in shared.keys() - general.keys()):
            yield "It also takes the [shared options](#shared-options) that are listed for it."
    yield "## Shared options"
    for names, some in shared.items():
        if names not in general:
            yield from (f"{as_code(names)} take:", "\n".join(some))


def pages():
    """Return the text of each generated page by its path."""
    parts = {"library.md": library(), "command.md": command()}
    return {FOLDER / name: "\n\n".join(filter(None, some)) + "\n" for name, some in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
