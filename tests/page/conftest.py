"""One browser and one service for all the page's tests. Each test has a tab and a user of its own."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.page.visit import Visit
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
def service(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("page") / "store.db") as running:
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


@pytest.fixture
def visit(visit_to, service):
    yield (opened := visit_to(service))
    service.call("forget", user=opened.user)
