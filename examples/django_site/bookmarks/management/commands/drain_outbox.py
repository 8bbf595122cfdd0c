import time

from bookmarks.tagrec import drain_outbox
from django.core.management.base import BaseCommand


class Command(BaseCommand):
    help = "Keep tagrec_es in step with the bookmarks. Run one copy of this, under your process supervisor."

    def handle(self, **options):
        while True:
            drain_outbox()
            time.sleep(0.5)
