"""Getting in: the token, an empty store, the sample, the choice of user, and a store that is away."""

import socket

import pytest
from playwright.sync_api import expect

from tests.page.visit import PHONE, link
from tests.server.running import SUGGEST_TOKEN, serving

pytestmark = pytest.mark.service


def test_a_fresh_install_leads_from_the_printed_link_through_the_sample_on_a_phone(visit_to, tmp_path):
    with serving(None, token=None, cwd=tmp_path) as service:
        visit = visit_to(service, **PHONE)
        page = visit.page
        page.goto(service.link)
        visit.sees("Your store is empty")
        assert page.url == f"{service.url}/"
        assert not list(tmp_path.iterdir())

        visit.button("Try the sample").tap()
        expect(visit.card("Feed").get_by_role("listitem")).to_have_count(4)
        assert visit.fits()
        visit.go("Tags")
        expect(visit.card("Likely duplicates")).to_contain_text("machine_learning")
        assert visit.fits()
        visit.go("Posts")
        visit.page.get_by_role("button", name="Edit: ").first.tap()
        assert visit.fits()
        visit.go("Review")
        visit.sees("Post 1 of 8")
        assert visit.fits()
        visit.field("Other tags").fill("typed")
        visit.button("Accept").tap()
        visit.sees("Post 2 of 8")

        visit.sees("Tagged “")
        visit.button("Skip").tap()
        page.reload()
        visit.sees("Post 3 of 8")
        visit.sees("1 tagged, 1 skipped")
        visit.sees("This is the sample")
        visit.button("Reset the sample").tap()
        visit.sees("Post 1 of 8")

        visit.button("Your store").tap()
        visit.sees("Your store is empty")
        expect(page.get_by_text("This is the sample")).to_have_count(0)
        assert service.call("posts") == []


def test_it_says_what_is_wrong_with_a_token(visit):
    visit.add("a", "Kilns")
    visit.page.goto(visit.service.url)
    visit.sees("This page needs a token")
    visit.page.goto(f"{visit.service.url}/#token=ключ")
    visit.sees("That token is not right")
    for token, text in (
        (SUGGEST_TOKEN, "only suggests and recommends"),
        ("пароль", "That token is not right"),
        (visit.service.token, "Save a link"),
    ):
        visit.field("Token or link").fill(token)
        visit.press("Enter")
        visit.sees(text)


def test_it_says_when_the_store_or_the_service_is_away(visit_to):
    with socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        store = f"http://127.0.0.1:{nobody.getsockname()[1]}"
        with serving(store, "--set", "timeout=0.3") as service:
            visit = visit_to(service)
            visit.page.goto(f"{service.url}/#token={service.token}")
            visit.sees("The store cannot be opened")
            expect(visit.page.get_by_role("alert")).to_contain_text(store.removeprefix("http://"))
    visit.button("Try again").click()
    visit.sees("The service did not answer")


def test_a_late_answer_is_not_shown_under_another_user(visit):
    visit.add("secret", "A private matter", private=True)
    arrived = visit.hold("page/recent")
    visit.open()
    release = arrived()
    visit.field("Acting as").select_option(label="Another user…")
    visit.field("User name").fill("newcomer")
    visit.press("Enter")
    visit.sees("This user has saved nothing yet")
    release()
    expect(visit.page.locator("body")).not_to_contain_text("A private matter")

    visit.field("Acting as").select_option(label=visit.user)
    visit.sees("A private matter")
    expect(visit.field("Acting as")).to_be_focused()


def test_a_users_name_is_trimmed_and_cannot_be_blank(visit):
    visit.add("a", "Kilns")
    visit.open()
    visit.field("Acting as").select_option(label="Another user…")
    visit.field("User name").fill("  ")
    visit.press("Enter")
    expect(visit.field("User name")).to_have_js_property("validationMessage", "Type a name.")
    visit.field("User name").fill(f"{visit.user} ")
    visit.press("Enter")
    expect(visit.page.get_by_role("dialog")).to_have_count(0)
    visit.sees("Kilns")


def test_awkward_text_stays_text_and_fits_a_phone(visit_to, service):
    visit = visit_to(service, **PHONE, color_scheme="dark")
    markup = "<img src=x onerror=alert(1)>"
    visit.user = markup + "u" * 1000
    tags = [markup, "t" * 2000, "t" * 1999 + "s", "\u202eשלום"]
    visit.add("long", "w" * 5000, tags, text="x" * 50_000, time=1)
    visit.add("id", markup, item="42", url="https://example.org/by-id", time=2)
    visit.add("data", "مرحبا بالعالم", item="data:text/html,<b>", time=3)
    visit.add("script", markup + "w" * 5000, item="javascript:alert(1)", text=markup, time=4)
    visit.open()
    links = visit.card("Saved lately").get_by_role("link")
    expect(links).to_have_text([markup, "w" * 5000])
    assert links.first.get_attribute("href") == "https://example.org/by-id"
    for screen, text in (("Try", "مرحبا"), ("Review", "Post 1 of 3"), ("Posts", "مرحبا"), ("Tags", "4 tags")):
        visit.go(screen)
        visit.sees(text)
        assert visit.fits()
        expect(visit.page.get_by_role("main")).to_contain_text(markup)
        expect(visit.page.locator("main img, main a:not([href^='https://'])")).to_have_count(0)
    visit.page.get_by_role("button", name="Rename ttt").first.tap()
    assert visit.fits()
    service.call("forget", user=visit.user)


def test_a_sites_page_keeps_its_token_and_its_drafts_to_itself(visit):
    visit.open()
    visit.field("Title").fill("Typed at the root")
    visit.page.goto(f"{visit.service.url}/sites/blog/")
    visit.sees("This page needs a token")
    visit.field("Token or link").fill("the-token-of-blog")
    visit.press("Enter")
    visit.button("Choose a name").click()
    visit.field("User name").fill(visit.user)
    visit.press("Enter")
    expect(visit.field("Title")).to_have_value("")
    visit.field("Link").fill(link("on-the-blog"))
    visit.button("Save").click()
    visit.sees("Saved “")
    assert visit.stored("on-the-blog") is None
    visit.page.goto(visit.service.url)
    expect(visit.field("Title")).to_have_value("Typed at the root")
