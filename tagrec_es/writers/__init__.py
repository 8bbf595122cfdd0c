"""Write posts as new files, or their tags back into the files that they came from."""

from tagrec_es.writers.formats import WRITERS, write_backup
from tagrec_es.writers.writing_back import WriteBack, write_back

__all__ = ["WRITERS", "WriteBack", "write_back", "write_backup"]
