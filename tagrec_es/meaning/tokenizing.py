"""Splits a text into a model's tokens. Versions 0.23 and 1 of `tokenizers` have two APIs for the same ids."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

_MAX_TOKENS = 128
"""A vector is made from this many of a text's first tokens, which bounds the time of encoding it."""


def load_tokenizer(path: Path) -> tuple[Callable[[str], list[int]], str]:
    """Return the function that gives a text's ids, and a sample of the model's tokens.

    A text that spells a special token, such as "[SEP]", is read as ordinary text.
    """
    import tokenizers

    tokenizer: Any = tokenizers.Tokenizer.from_file(str(path))
    options = {}
    if tokenizers.__version__.startswith("0."):
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MAX_TOKENS)
        tokenizer.encode_special_tokens = True
    else:
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=_MAX_TOKENS)
        tokenizer, options = tokenizer.compile(), {"encode_special_tokens": True}
    sample = tokenizer.decode(list(range(0, tokenizer.get_vocab_size(), 10)))
    return lambda text: tokenizer.encode(text, **options).ids, sample
