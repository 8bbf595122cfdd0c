"""The command that a message gives for an extra names that extra's own needs."""

import shlex
import sys

from tagrec_es.installing import install_command


def test_the_command_names_this_python_and_no_package_of_our_name():
    words = shlex.split(install_command("skos"))
    assert sys.executable in words
    assert words[-1].startswith("rdflib>=")
    assert not any(word.startswith("tagrec") for word in words)
