"""The site's pages. Those that write know nothing of tagrec_es, and so work while its store is away."""

from django.db import transaction
from django.forms import ModelForm
from django.http import HttpResponseBadRequest, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from bookmarks.models import Bookmark
from bookmarks.tagrec import recommender
from tagrec_es import InputError, StoreUnavailableError


class BookmarkForm(ModelForm):
    class Meta:
        model = Bookmark
        fields = ("url", "title", "tags", "private")


@transaction.atomic
def edit(request, pk=None):
    mine = request.user.bookmark_set
    bookmark = get_object_or_404(mine, pk=pk) if pk else Bookmark(user=request.user)
    form = BookmarkForm(request.POST or None, instance=bookmark)
    if form.is_valid():
        form.save()
        return redirect("/")
    return render(request, "bookmarks.html", {"form": form, "bookmarks": mine.prefetch_related("tags")})


@require_POST
def delete(request, pk):
    request.user.bookmark_set.filter(pk=pk).delete()
    return redirect("/")


@require_POST
def hide_all(request):
    request.user.bookmark_set.update(private=True)
    return redirect("/")


def suggest(request):
    url, title = request.GET.get("url") or None, request.GET.get("title", "")
    try:
        suggestions = recommender.suggest_tags(user=str(request.user.pk), item=url, title=title)
    except InputError:
        return HttpResponseBadRequest()
    except StoreUnavailableError:
        suggestions = []
    return JsonResponse({"tags": [suggestion.tag for suggestion in suggestions]})
