"""Read the concepts of a SKOS thesaurus in Turtle, N-Triples or RDF/XML. Nothing is fetched."""

from __future__ import annotations

import re
from collections import defaultdict
from importlib.util import find_spec
from typing import TYPE_CHECKING

from tagrec_es.installing import install_command
from tagrec_es.readers.encodings import undecoded
from tagrec_es.readers.files import File
from tagrec_es.readers.records import FileError
from tagrec_es.readers.thesaurus import Concept, Text

if TYPE_CHECKING:
    from rdflib import Graph

_TURTLE = re.compile(
    r"\s*+(?:#.*+\s*+)*+"
    r"(?:(?i:@?(?:prefix\s++[\w.-]*+:|base))\s*+<|(?:<\w++:[^<>\s]*+>|_:\S++)\s++(?:<\w++:|a\s))"
)
_RDF_XML = re.compile(r"\s*<.*?http://www\.w3\.org/1999/02/22-rdf-syntax-ns#", re.DOTALL)
# Thesauri do declare entities, but only as abbreviations of addresses.
_OTHER_ENTITY = re.compile(r"""<!ENTITY\s++(?![\w.-]++\s++(?:"[^"&]*+"|'[^'&]*+'))""")


def recognises(head: str) -> bool:
    return bool(_TURTLE.match(head) or _RDF_XML.match(head))


def read(file: File) -> list[Concept]:
    """Return the concepts that are not deprecated. A graph has no order, so they are sorted by address."""
    if not find_spec("rdflib"):
        reason = f"it is RDF, and reading SKOS needs the extra `skos`: {install_command('skos')}"
        raise FileError(file.name, None, reason)
    from rdflib import OWL, RDF, RDFS, SKOS, Literal, Namespace

    graph, xl = _parse(file), Namespace("http://www.w3.org/2008/05/skos-xl#")
    texts: dict[tuple[object, str], list[Text]] = defaultdict(list)
    for name in ("prefLabel", "altLabel", "hiddenLabel", "definition", "scopeNote"):
        # SKOS-XL makes a label a resource, and SKOS allows the same for a note.
        path = SKOS[name] | xl[name] / xl.literalForm | SKOS[name] / RDF.value
        for subject, value in graph.subject_objects(path):
            if isinstance(value, Literal) and (text := " ".join(value.split())):
                texts[subject, name].append(Text((value.language or "").lower(), text))
    kinds = graph.transitive_subjects(RDFS.subClassOf, SKOS.Concept)
    concepts = {concept for kind in kinds for concept in graph.subjects(RDF.type, kind)}
    concepts |= {
        *graph.subjects(SKOS.broader),
        *graph.subjects(SKOS.topConceptOf),
    }  # Only a concept has these.
    concepts -= set(graph.subjects(RDF.type, OWL.DeprecatedClass))
    concepts -= {one for one, flag in graph.subject_objects(OWL.deprecated) if str(flag) in ("true", "1")}
    if not concepts:
        raise FileError(file.name, None, "it is RDF, but has no skos:Concept that is in use")
    return [
        Concept(
            str(one),
            sorted(texts[one, "prefLabel"]),
            sorted(texts[one, "altLabel"]) + sorted(texts[one, "hiddenLabel"]),
            sorted(texts[one, "definition"]) + sorted(texts[one, "scopeNote"]),
        )
        for one in sorted(concepts, key=str)
    ]


def _parse(file: File) -> Graph:
    from rdflib import Graph

    syntax, name = ("turtle", "Turtle") if _TURTLE.match(file.head) else ("xml", "RDF/XML")
    text = re.sub(r"\A\s*<\?xml\s[^>]*>", "", file.text())  # The encoding that it declares no longer applies.
    if fault := undecoded([text], file.encoding):
        raise FileError(file.name, None, fault)
    if syntax == "xml" and _OTHER_ENTITY.search(text):
        raise FileError(file.name, None, "it declares an external or nested entity, which is never expanded")
    try:
        return Graph().parse(data=text, format=syntax)
    except Exception as error:  # rdflib's parsers also raise IndexError, AssertionError and the like.
        cause = " ".join(str(error).split())[:200]
        raise FileError(file.name, None, f"it is not valid {name}, or is cut short ({cause})") from None
