"""Write posts in forms that `tagrec_es.readers` and bookmark managers can read."""

from tagrec_es.writers.formats import WRITERS, write_backup
from tagrec_es.writers.retagging import add_tags

__all__ = ["WRITERS", "add_tags", "write_backup"]
