"""The site's recommender, and the copying of bookmarks to it."""

import logging

from django.conf import settings
from django.contrib.auth.models import User

from bookmarks.models import Outbox
from tagrec_es import Post, Recommender, TagrecError

MAX_TAGS = 200
"""A post may have 1,000 tags, and several rows may become one post."""
MAX_CHARACTERS = 32_000

log = logging.getLogger(__name__)
recommender = Recommender(settings.TAGREC_STORE, namespace=settings.TAGREC_NAMESPACE)


def posts_of(user):
    """Yield a post for every bookmark. Each is cut to fit the limits, since `sync` must not miss a row."""
    bookmarks = user.bookmark_set.exclude(url="").order_by("pk").prefetch_related("tags")
    for bookmark in bookmarks.iterator(chunk_size=500):
        yield Post(
            user=str(user.pk),  # An id outlives a change of name.
            item=bookmark.url[:MAX_CHARACTERS],
            tags=sorted(tag.name[:2_000] for tag in bookmark.tags.all())[:MAX_TAGS],
            title=bookmark.title[:MAX_CHARACTERS],
            time=bookmark.created,
            private=bookmark.private,
        )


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
