"""Says how to install an extra. The package is not on PyPI, so the command names the extra's own needs."""

from __future__ import annotations

import re
import sys
from importlib.util import find_spec


def install_command(extra: str) -> str:
    """Return the command that adds an extra to the running Python, from any folder."""
    from importlib.metadata import requires  # It is slow to import, and seldom needed.

    split = (line.partition(";") for line in requires("tagrec-es") or ())
    needs = (f'"{need.strip()}"' for need, _, marker in split if extra in re.findall(r"\w+", marker))
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    pip = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return f"{pip} {' '.join(needs)}"
