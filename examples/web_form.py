"""A bookmarking form that suggests tags as you type, and lists what to save next.

    python examples/web_form.py [PORT]

It serves the invented sample from memory, on loopback, and everyone is the user "ada". A real site takes
the user from its own login, never from the request, since a user's suggestions show their private tags.
"""

import json
import sys
from pathlib import Path
from urllib.parse import parse_qsl
from wsgiref.simple_server import make_server

from tagrec_es import InputError, Post, Recommender, sample

USER = "ada"
PAGE = Path(__file__).with_suffix(".html")


def application(recommender: Recommender):
    """A WSGI application. One recommender serves every request, from any number of threads."""

    def tags(form):
        # What follows the last comma is still being typed.
        *chosen, typed = (tag.strip() for tag in form.get("tags", "").split(","))
        found = recommender.suggest_tags(
            user=USER, item=form.get("url") or None, title=form.get("title", ""), tags=chosen, prefix=typed
        )
        return [
            {"tag": suggestion.tag, "score": suggestion.score, "why": str(suggestion.reasons[0])}
            for suggestion in found
        ]

    def items(_):
        found = recommender.recommend_items(USER, limit=5)
        return [
            {"title": recommendation.title or recommendation.item, "why": str(recommendation.reasons[0])}
            for recommendation in found
        ]

    def save(form):
        chosen = [tag.strip() for tag in form["tags"].split(",")]
        recommender.add([Post(USER, form["url"], chosen, form["title"])])
        return items(form)

    routes = {("GET", "/tags"): tags, ("GET", "/items"): items, ("PUT", "/post"): save}

    def serve(request, respond):
        route = routes.get((request["REQUEST_METHOD"], request["PATH_INFO"]))
        if route is None:
            respond("200 OK", [("Content-Type", "text/html; charset=utf-8")])
            return [PAGE.read_bytes()]
        form = {"url": "", "title": "", "tags": ""} | dict(parse_qsl(request["QUERY_STRING"]))
        try:
            status, answer = "200 OK", route(form)
        except InputError as error:
            status, answer = "400 Bad Request", str(error)
        respond(status, [("Content-Type", "application/json")])
        return [json.dumps(answer).encode()]

    return serve


if __name__ == "__main__":
    with Recommender(":memory:") as recommender:
        recommender.add(sample.posts())
        recommender.warm()
        with make_server(
            "127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000, application(recommender)
        ) as server:
            print(f"Open http://127.0.0.1:{server.server_port}", flush=True)
            server.serve_forever()
