from django.conf import settings
from django.db import models
from taggit.managers import TaggableManager


class Bookmark(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)
    url = models.URLField(max_length=2000)
    title = models.CharField(max_length=500, blank=True)
    private = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)
    tags = TaggableManager(blank=True)


class Outbox(models.Model):
    """A note that a user's bookmarks have changed. The database's triggers write it."""

    user_id = models.BigIntegerField(db_index=True)  # It is no foreign key, as it must outlive the user.
