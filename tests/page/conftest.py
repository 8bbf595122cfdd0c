"""One browser and one service for all the page's tests. Each test has a tab and a user of its own."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page.front import Front
from tests.page.visit import PHONE, Visit, link
from tests.server.running import serving

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
expect.set_options(timeout=15_000)


@pytest.fixture(scope="package")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert program, "the page's tests need Chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture(scope="package")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("page") / "{namespace}.db"


@pytest.fixture(scope="package")
def service(store):
    (sites := store.with_name("sites.txt")).write_text("blog the-token-of-blog\nnews the-token-of-news\n")
    with serving(store, "--sites", sites) as running:
        running.call("add", posts=[{"user": "first", "item": "first", "private": True}])
        yield running


@pytest.fixture
def visit_to(browser, request):
    """Return a function that opens a tab on a service. A script error or a request elsewhere fails."""
    visits = []

    def open_tab(service, **device):
        visits.append(Visit(browser.new_context(**device), service, user=request.node.name))
        return visits[-1]

    yield open_tab
    for visit in visits:
        visit.page.context.close()
        assert not visit.faults


@pytest.fixture(scope="package")
def window(browser):
    """A window for most tests' tabs. A new one for each would take much of their time."""
    context = browser.new_context()
    context.new_page()  # The window would close with its last tab.
    return context


@pytest.fixture
def visit(window, service, request):
    yield (opened := Visit(window, service, user=request.node.name))
    opened.page.goto(f"{service.url}/health")
    opened.page.evaluate("localStorage.clear()")
    for tab in window.pages[1:]:
        tab.close()
    service.call("forget", user=opened.user)
    assert not opened.faults


@pytest.fixture
def front():
    with Front() as proxy:
        yield proxy


@pytest.fixture
def phone(visit_to, service):
    yield (opened := visit_to(service, **PHONE))
    service.call("forget", user=opened.user)


@pytest.fixture
def baker(visit):
    """The Try screen of a user whose posts are mostly public."""
    visit.add("rye", "Rye bread", ["baking", "sourdough"])
    visit.add("wheat", "Wheat bread", ["baking"])
    visit.add("gift", "A gift of knives", ["surprise"], private=True, text="Notes", time=86_400)
    visit.open()
    expect(visit.field("Private")).not_to_be_checked()
    return visit


@pytest.fixture
def neighbour(visit, service):
    """Another user's public post, which the feed recommends."""
    post = {"user": "neighbour", "item": link("oats"), "title": "Oat bread", "tags": ["baking"]}
    service.call("add", posts=[post, post | {"item": link("rye"), "title": "Rye bread"}])
    yield
    service.call("forget", user="neighbour")


@pytest.fixture
def reviewer(visit):
    """The Review screen with three untagged posts, for each of which two tags are likely."""
    for number in range(3):
        visit.add(f"old-{number}", f"Bread {number}", ["baking", "bread"], time=number, private=True)
    for age, name in enumerate("abc"):
        visit.add(name, f"Bread called {name}", time=1000 - age, text="Notes", private=name == "a")
    visit.open("review")
    visit.reviews(1)
    return visit
