"""A log that no post, token or user name can reach.

Such a value can only come from a request or from the store, and so only as a message's argument or in an
error's text. The log leaves both out, and says where in the code each line and each error came from.
"""

from __future__ import annotations

import logging
import re
import sys
import threading
from collections.abc import Iterator
from traceback import extract_tb, format_list
from typing import Any

_log = logging.getLogger("tagrec_es.server")

_PLACEHOLDER = re.compile(r"%[-#+ 0-9.]*[a-z]")
_FIXED_TEMPLATES = ("tagrec_es", "uvicorn.error")
"""These loggers put every value in an argument. Any other may have formatted values into its message."""


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if record.name == _log.name:  # The service's own arguments are numbers and the names of classes.
            message = record.getMessage()
        elif record.name.startswith(_FIXED_TEMPLATES) and isinstance(record.msg, str):
            message = _PLACEHOLDER.sub("[withheld]", record.msg).strip()
        else:
            message = f"A message from {record.filename}, line {record.lineno}, is withheld."
        line = f"{self.formatTime(record)} {record.levelname} {record.name}[{record.process}]: {message}"
        return "\n".join([line, *_traceback(record.exc_info[1] if record.exc_info else None)])


def _traceback(error: BaseException | None) -> Iterator[str]:
    """Yield the class and the lines of code of an error and of its causes, but not their messages."""
    seen: set[int] = set()
    while error is not None and id(error) not in seen:
        kind = type(error)
        yield f"{'Caused by ' if seen else ''}{kind.__module__}.{kind.__qualname__}, raised at:"
        yield "".join(format_list(extract_tb(error.__traceback__))).rstrip()
        seen.add(id(error))
        error = error.__cause__ or error.__context__


def configure() -> None:
    """Send every warning and error of this process to standard error, without any value that it holds."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("uvicorn").setLevel(logging.ERROR)  # Anyone could fill the log with its warnings.
    for client in ("elastic_transport", "opensearch"):  # The service reports a store that is away itself.
        logging.getLogger(client).setLevel(logging.ERROR)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # A handler that fails would print the message's arguments.
    sys.excepthook = lambda _, error, __: _log.error("The process failed.", exc_info=error)
    threading.excepthook = sys.unraisablehook = _log_stray


def _log_stray(failure: Any) -> None:
    _log.error("An error reached no caller.", exc_info=failure.exc_value)
