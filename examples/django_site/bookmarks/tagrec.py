"""The site's recommender, and the copying of bookmarks to it."""

import logging

from django.conf import settings
from django.contrib.auth.models import User

from bookmarks.models import Outbox
from tagrec_es import InputError, Post, Recommender, TagrecError

log = logging.getLogger(__name__)
recommender = Recommender(settings.TAGREC_STORE, namespace=settings.TAGREC_NAMESPACE)


def posts_of(user):
    for bookmark in user.bookmark_set.order_by("pk").prefetch_related("tags").iterator(chunk_size=500):
        try:
            yield Post(
                user=str(user.pk),  # An id outlives a change of name.
                item=bookmark.url,
                tags=sorted(tag.name for tag in bookmark.tags.all()),
                title=bookmark.title,
                time=bookmark.created,
                private=bookmark.private,
            )
        except InputError as error:  # One bad row must not hold up the user's other changes.
            log.warning("Bookmark %s is left out: %s", bookmark.pk, error)


def drain_outbox():
    """Bring each user in the outbox into step. A user whose copy fails stays there for the next round."""
    for user_id in Outbox.objects.values_list("user_id", flat=True).distinct():
        # Only the notes that were there before the copy are deleted after it.
        notes = list(Outbox.objects.filter(user_id=user_id).values_list("pk", flat=True)[:10_000])
        try:
            if user := User.objects.filter(pk=user_id).first():
                recommender.sync(posts_of(user), user=str(user_id), force=True)
            else:
                recommender.forget(str(user_id))
        except TagrecError as error:
            log.warning("User %s is not in step yet: %s", user_id, error)
        else:
            Outbox.objects.filter(pk__in=notes).delete()
