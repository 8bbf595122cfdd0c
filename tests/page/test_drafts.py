"""What the person has typed is kept, and is shown to nobody else."""

import pytest
from playwright.sync_api import expect

from tests.page.visit import Visit, link
from tests.server.running import serving

pytestmark = pytest.mark.service

FORM = {"Link": link("spelt"), "Title": "Spelt", "Notes": "Half a thought", "Tags": "hal"}


def type_everywhere(visit):
    visit.press("ArrowDown", "Space")
    ticked = visit.ticked()
    visit.field("Other tags").fill("rye,")
    visit.field("Other tags").fill("whe")
    visit.go("Posts")
    visit.button("Edit: Bread 0").click()
    visit.field("Notes").fill("An edit")
    visit.field("Words").fill("called")
    visit.go("Try")
    visit.field("Tags").fill("grain,")
    for label, text in FORM.items():
        visit.field(label).fill(text)
    return ticked


def finds_everything(visit, ticked):
    for label, text in FORM.items():
        expect(visit.field(label)).to_have_value(text)
    expect(visit.chips()).to_have_text(["grain"])
    visit.go("Posts")
    expect(visit.field("Words")).to_have_value("called")
    expect(visit.field("Notes")).to_have_value("An edit")
    expect(visit.field("Title")).to_have_value("Bread 0")
    visit.go("Review")
    visit.reviews(1)
    expect(visit.chips()).to_have_text(["rye"])
    expect(visit.field("Other tags")).to_have_value("whe")
    assert visit.ticked() == ticked
    visit.go("Try")


def test_drafts_outlast_a_reload_and_a_change_of_user_and_no_other_user_sees_them(reviewer):
    ticked = type_everywhere(reviewer)
    reviewer.page.reload()
    finds_everything(reviewer, ticked)
    reviewer.act_as("somebody else")
    expect(reviewer.field("Title")).to_have_value("")
    reviewer.button("Sample").click()
    reviewer.sees("People to follow")
    reviewer.act_as(reviewer.user)
    expect(reviewer.field("Title")).to_have_value("")
    reviewer.button("Your store").click()
    reviewer.field("Acting as").select_option(label=reviewer.user)
    finds_everything(reviewer, ticked)


def test_drafts_outlast_a_restart_in_the_same_tab_and_in_a_new_one(reviewer, visit_to, front, service, store):
    with serving(store, token="the-token-before-the-restart") as earlier:
        front.service = earlier
        visit = visit_to(front)
        visit.open("review")
        visit.reviews(1)
        ticked = type_everywhere(visit)
    front.service = service
    visit.page.evaluate("location.hash = 'tags'")
    visit.sees("That token is not right")
    visit.does_not_see("Bread")
    visit.give_token()
    visit.go("Try")
    finds_everything(visit, ticked)

    visit.page = visit.page.context.new_page()
    visit.page.goto(f"{front.url}/#token={service.token}")
    visit.field("Acting as").select_option(label=visit.user)
    finds_everything(visit, ticked)
    assert service.token not in visit.page.evaluate("JSON.stringify(localStorage)")


def test_a_save_that_meets_the_prompt_for_the_token_keeps_the_form_and_says_so(baker):
    baker.field("Link").fill(link("spelt"))
    baker.field("Title").fill("Spelt")
    baker.page.route(
        "**/page/replace", lambda route: route.continue_(headers={"authorization": "Bearer old"}), times=1
    )
    baker.button("Save").click()
    baker.give_token()
    baker.sees("“Spelt” was not saved. The token is wrong")
    baker.button("Save").press("Enter")
    baker.sees("Saved “Spelt”")
    assert baker.page.evaluate("localStorage.length") == 0


def test_a_dialog_keeps_its_text_until_it_is_closed(baker):
    baker.go("Tags")
    baker.button("Rename baking").click()
    baker.field("New name").fill("bread-making")
    baker.page.reload()
    baker.button("Rename baking").press("Enter")
    expect(baker.field("New name")).to_have_value("bread-making")
    baker.press("Escape")
    expect(baker.page.locator("dialog")).to_have_count(0)
    baker.button("Rename baking").press("Enter")
    expect(baker.field("New name")).to_have_value("baking")


def test_a_click_on_a_suggestion_leaves_a_half_typed_tag(baker):
    baker.field("Title").fill("Spelt bread")
    baker.field("Tags").fill("zz")
    baker.page.get_by_role("button", name="baking").click()
    expect(baker.chips()).to_have_text(["baking"])
    expect(baker.field("Tags")).to_have_value("zz")


def test_notes_that_are_typed_for_a_stored_link_are_saved(baker):
    before = baker.stored("gift")
    baker.field("Notes").fill("Wrap it")
    baker.field("Link").fill(link("gift?utm_source=mail"))
    baker.press("Tab")
    baker.sees("This link is saved already")
    baker.sees("This replaces “Notes”")
    expect(baker.field("Title")).to_have_value("A gift of knives")
    baker.button("Keep both").click()
    baker.field("Tags").fill("steel,")
    baker.button("Update").click()
    baker.sees("Saved “A gift of knives” in private")
    assert baker.stored("gift") == before | {"text": "Notes\n\nWrap it", "tags": ["surprise", "steel"]}


def test_what_is_typed_during_a_save_stays_in_the_form(baker):
    baker.field("Link").fill(link("spelt"))
    arrived = baker.hold("page/replace")
    baker.button("Save").click()
    release = arrived()
    baker.field("Notes").fill("One more thought")
    release()
    expect(baker.button("Update")).to_be_visible()
    expect(baker.field("Notes")).to_have_value("One more thought")


def test_one_tab_does_not_erase_the_draft_of_another(baker, window):
    other = Visit(window, baker.service, baker.user)
    other.open()
    other.field("Notes").fill("Kept")
    other.page.close()
    baker.field("Link").fill(link("spelt"))
    baker.button("Save").click()
    baker.sees("Saved")
    (later := Visit(window, baker.service, baker.user)).open()
    expect(later.field("Notes")).to_have_value("Kept")
