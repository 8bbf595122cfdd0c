"""The Django site in examples/, served by gunicorn, stays in step with a real Elasticsearch."""

import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest
import requests

from tagrec_es import Recommender
from tests.servers import Api, Proxy
from tests.servers.proxy import Call

pytestmark = pytest.mark.service

SITE = Path(__file__).parents[1] / "examples/django_site"
MANAGE = [sys.executable, SITE / "manage.py"]
KILN, GLAZE = "https://example.org/kiln", "https://example.org/glaze"
SET_UP = """
from django.contrib.auth.models import User
from django.core.management import call_command

call_command("migrate")
call_command("makemigrations", check_changes=True)
User.objects.create_user("first", password="password")
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield
        finally:
            process.terminate()


class Site:
    def __init__(self, url, folder, proxy, recommender):
        self.url, self.folder, self.proxy, self.recommender = url, folder, proxy, recommender

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.folder / "site.db", timeout=60)) as database, database:
            return database.execute(statement, values).fetchall()


class Visitor:
    """A new account, which uses the site through its forms."""

    def __init__(self, site, session, name):
        self.site, self.session = site, session
        columns = "password, is_superuser, first_name, last_name, email, is_staff, is_active, date_joined"
        [[self.id]] = site.sql(
            f"INSERT INTO auth_user (username, {columns}) SELECT ?, {columns} FROM auth_user LIMIT 1 "
            "RETURNING id",
            name,
        )
        session.trust_env = False
        session.get(f"{site.url}/accounts/login/")
        self.post("/accounts/login/", username=name, password="password")

    def post(self, path, status=302, **fields):
        fields["csrfmiddlewaretoken"] = self.session.cookies["csrftoken"]
        assert self.session.post(self.site.url + path, fields, allow_redirects=False).status_code == status

    def save(self, url, tags, **fields):
        self.post("/", url=url, tags=tags, **fields)
        return self.site.sql("SELECT max(id) FROM bookmarks_bookmark")[0][0]

    def suggest(self, **query):
        return self.session.get(f"{self.site.url}/suggest/", params=query).json()["tags"]

    def stored(self):
        """Wait until the outbox is empty, and return the tags and privacy of each stored post."""
        wait_for(lambda: not self.site.sql("SELECT 1 FROM bookmarks_outbox"))
        posts = self.site.recommender.posts(str(self.id))
        return {post.item: (*post.tags, "private" if post.private else "public") for post in posts}


@pytest.fixture(scope="module")
def site(elasticsearch_url, tmp_path_factory):
    folder, namespace = tmp_path_factory.mktemp("site"), f"django{os.urandom(4).hex()}"
    with ExitStack() as stack:
        stack.callback(Api(elasticsearch_url).delete_indices, namespace)
        proxy = stack.enter_context(Proxy(elasticsearch_url))
        settings = {"TAGREC_STORE": proxy.url, "TAGREC_NAMESPACE": namespace, "DJANGO_SECRET_KEY": "test"}
        where = {"cwd": folder, "env": os.environ | settings | {"HOME": str(folder)}}
        subprocess.run([*MANAGE, "shell", "--command", SET_UP], check=True, **where)
        log = stack.enter_context((folder / "worker.log").open("w"))
        stack.enter_context(running([*MANAGE, "drain_outbox"], stderr=log, **where))
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        gunicorn = [sys.executable, "-m", "gunicorn", "bookmarks.wsgi", "--workers=2", "--timeout=120"]
        gunicorn += [f"--pythonpath={SITE}", f"--bind=fd://{listener.fileno()}"]
        stack.enter_context(running(gunicorn, pass_fds=[listener.fileno()], **where))
        recommender = stack.enter_context(Recommender(elasticsearch_url, namespace=namespace))
        yield Site(f"http://127.0.0.1:{listener.getsockname()[1]}", folder, proxy, recommender)


@pytest.fixture
def visitor(site, request):
    with requests.Session() as session:
        yield Visitor(site, session, request.node.name)


def test_edits_and_an_edited_link(visitor):
    row = visitor.save(KILN, "clay, fire", title="Firing a kiln")
    assert visitor.stored() == {KILN: ("clay", "fire", "public")}
    assert "Firing a kiln" in visitor.session.get(visitor.site.url).text
    wait_for(lambda: "clay" in visitor.suggest(title="A kiln for firing"))
    visitor.post(f"/{row}/", url=KILN, tags="clay, wood")
    assert visitor.stored() == {KILN: ("clay", "wood", "public")}
    visitor.post(f"/{row}/", url=GLAZE, tags="clay, wood")
    assert visitor.stored() == {GLAZE: ("clay", "wood", "public")}
    visitor.post(f"/{row}/delete/")
    assert visitor.stored() == {}


def test_twin_rows_are_one_post_until_both_are_deleted(visitor):
    first = visitor.save(KILN, "clay")
    second = visitor.save(f"{KILN}?utm_source=feed", "gift", private="on")
    assert visitor.stored() == {KILN: ("clay", "gift", "private")}
    visitor.post(f"/{second}/delete/")
    assert visitor.stored() == {KILN: ("clay", "public")}
    visitor.post(f"/{first}/delete/")
    assert visitor.stored() == {}


def test_a_private_twin_with_too_many_tags_still_hides_the_post(visitor):
    visitor.save(KILN, "clay")
    visitor.save(f"{KILN}?utm_source=feed", ", ".join(f"tag{n}" for n in range(1_001)), private="on")
    assert visitor.stored()[KILN][-1] == "private"


def test_a_rollback_leaves_nothing(site, visitor):
    row = visitor.save(KILN, "clay")
    site.sql(
        "CREATE TRIGGER fail BEFORE INSERT ON taggit_tag WHEN NEW.name = 'fails' "
        "BEGIN SELECT RAISE(ABORT, 'after the bookmark was written'); END"
    )
    visitor.post("/", status=500, url=GLAZE, tags="fails")
    visitor.post(f"/{row}/", status=500, url=GLAZE, tags="fails")
    assert visitor.stored() == {KILN: ("clay", "public")}


def test_a_bulk_update(visitor):
    visitor.save(KILN, "clay")
    visitor.save(GLAZE, "ash")
    assert visitor.stored() == {KILN: ("clay", "public"), GLAZE: ("ash", "public")}
    visitor.post("/hide-all/")
    assert visitor.stored() == {KILN: ("clay", "private"), GLAZE: ("ash", "private")}


def test_another_programs_writes(site, visitor):
    visitor.save(KILN, "rakku, smoke")
    broken = visitor.save(GLAZE, "ash")
    assert len(visitor.stored()) == 2
    site.sql("UPDATE bookmarks_bookmark SET url = '' WHERE id = ?", broken)
    assert visitor.stored() == {KILN: ("rakku", "smoke", "public")}
    site.sql("UPDATE taggit_tag SET name = 'raku' WHERE name = 'rakku'")
    assert visitor.stored() == {KILN: ("raku", "smoke", "public")}
    site.sql("DELETE FROM taggit_taggeditem WHERE tag_id IN (SELECT id FROM taggit_tag WHERE name = 'smoke')")
    assert visitor.stored() == {KILN: ("raku", "public")}
    site.sql("DELETE FROM auth_user WHERE id = ?", visitor.id)
    assert visitor.stored() == {}


def test_changes_wait_for_a_store_that_is_away(site, visitor):
    gone = visitor.save(KILN, "clay")
    assert visitor.stored() == {KILN: ("clay", "public")}
    site.proxy.relay = lambda call: None
    try:
        visitor.save(GLAZE, "ash")
        visitor.post(f"/{gone}/delete/")
        visitor.post("/hide-all/")
        assert visitor.suggest(title="Ash glazes") == []
        wait_for(lambda: f"User {visitor.id} is not in step" in (site.folder / "worker.log").read_text())
    finally:
        site.proxy.relay = Call.forward
    assert visitor.stored() == {GLAZE: ("ash", "private")}
