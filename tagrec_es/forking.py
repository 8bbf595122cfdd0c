"""Keeps LightGBM working in a forked process.

GNU OpenMP keeps a pool of threads once it has used them, which loading a ranker does. A child inherits the
pool without the threads, and waits for them for ever when it next loads or fits a ranker.
"""

from __future__ import annotations

import os
import sys

_SOFT = 1  # OpenMP's omp_pause_soft


def release_threads() -> None:
    """Ends this thread's pool. OpenMP starts another when it needs one."""
    library = getattr(sys.modules.get("lightgbm.basic"), "_LIB", None)
    if pause := getattr(library, "omp_pause_resource_all", None):
        pause(_SOFT)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=release_threads)
