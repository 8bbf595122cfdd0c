from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate

from bookmarks import triggers


class BookmarksConfig(AppConfig):
    name = "bookmarks"

    def ready(self):
        # A migration may rebuild a table, which would lose its triggers.
        pre_migrate.connect(triggers.drop, sender=self)
        post_migrate.connect(triggers.create, sender=self)
