"""A second click or tap does nothing unseen, the focus stays put, and the page fits a hand."""

import pytest
from playwright.sync_api import expect

from tests.page.visit import link

pytestmark = pytest.mark.service


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_double_tap_on_save_saves_and_does_nothing_else(phone):
    phone.add("rye", "Rye bread", ["baking"])
    phone.open()
    phone.field("Link").fill(link("spelt"))
    phone.field("Title").fill("Spelt bread")
    expect(phone.page.get_by_role("button", name="baking")).to_be_visible()
    phone.settle()
    phone.button("Save").evaluate("button => button.scrollIntoView({block: 'end'})")
    x, y = middle(phone.button("Save"))
    phone.page.evaluate("addEventListener('click', () => window.clicks = (window.clicks ?? 0) + 1)")
    phone.page.touchscreen.tap(x, y)
    undo = phone.button("Undo saving")
    expect(undo).to_be_visible()
    phone.page.touchscreen.tap(x + 3, y + 3)
    phone.settle()
    assert phone.page.evaluate("window.clicks") == 1
    assert undo.bounding_box()["x"] + undo.bounding_box()["width"] < phone.button("Save").bounding_box()["x"]
    assert phone.stored("spelt")


def test_suggestions_stay_in_place_and_a_double_click_adds_one_tag(baker):
    baker.field("Title").fill("Rye bread again")
    suggestions = baker.page.get_by_role("group", name="Suggested tags").get_by_role("button")
    expect(suggestions.nth(1)).to_be_visible()
    baker.settle()
    names, place = suggestions.locator(".name").all_inner_texts(), middle(suggestions.first)
    suggestions.first.dblclick()
    baker.settle()
    baker.page.mouse.click(*place)
    expect(baker.chips()).to_have_text(names[:1])
    assert suggestions.locator(".name").all_inner_texts()[: len(names)] == names
    expect(suggestions.first).to_be_focused()


def test_a_double_click_on_accept_tags_one_post(reviewer):
    reviewer.button("Accept").dblclick()
    reviewer.sees("Tagged “Bread called a”")
    reviewer.reviews(2)
    assert reviewer.stored("b")["tags"] == []


def test_the_focus_stays_on_its_control_when_a_list_is_drawn_again(baker):
    baker.field("Link").fill(link("spelt"))
    arrived = baker.hold("page/replace")
    baker.button("Save").click()
    release = arrived()
    edit = baker.card("Saved lately").get_by_role("button", name="Edit: Rye bread")
    edit.focus()
    release()
    expect(baker.card("Saved lately")).to_contain_text("spelt")
    expect(edit).to_be_focused()

    baker.go("Tags")
    baker.button("Rename baking").press("Enter")
    baker.field("New name").fill("bread")
    baker.sees("2 posts will change")
    baker.press("Enter")
    expect(baker.button("Rename bread")).to_be_focused()


@pytest.mark.parametrize("spellings", [("web-design", "web_design"), ("database", "databases")])
def test_two_spellings_of_a_tag_are_not_both_ticked(visit, spellings):
    for number in range(6):
        visit.add(f"old-{number}", f"Layout {number}", spellings, time=number)
    visit.add("new", "Layout again")
    visit.open("review")
    visit.reviews(1)
    [ticked] = visit.ticked()
    other = spellings[1 - spellings.index(ticked)]
    visit.field("Other tags").fill(f"{other},")
    assert ticked not in visit.ticked()
    visit.press("Enter")
    visit.sees("Tagged “Layout again”")
    assert visit.stored("new")["tags"] == [other]


def test_the_tabs_keep_their_words_whole_on_a_phone(phone):
    phone.open()
    for width in (280, 320, 375, 600, 800):
        phone.page.set_viewport_size({"width": width, "height": 700})
        assert phone.fits()
        labels = phone.page.locator("header :is(a, button)").evaluate_all(
            """controls => controls.map(control => {
                const text = new Range();
                text.selectNodeContents(control);
                return [text.getClientRects().length, control.scrollWidth <= control.clientWidth];
            })"""
        )
        assert labels == [[1, True]] * 9
        tabs = phone.page.get_by_role("navigation").get_by_role("link").all()
        assert len({tab.bounding_box()["y"] for tab in tabs}) == 1


def test_tab_and_a_japanese_comma_end_a_tag_that_has_no_completion(baker):
    tags = baker.field("Tags")
    tags.fill("記事、本、")
    with baker.page.expect_response(lambda answer: "zzz" in (answer.request.post_data or "")):
        tags.fill("zzz")
    baker.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    baker.press("Tab")
    expect(baker.chips()).to_have_text(["記事", "本", "zzz"])
    expect(tags).to_be_focused()


def test_tags_are_told_apart_as_the_library_does(baker):
    baker.field("Tags").fill("kır,kir,Straße,STRASSE,")
    expect(baker.chips()).to_have_text(["kır", "kir", "Straße"])
