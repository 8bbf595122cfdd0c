"""What is private on screen stays private, and the screen says truly what is."""

import pytest
from playwright.sync_api import expect

from tests.page.visit import link

pytestmark = pytest.mark.service


def test_no_key_that_begins_a_tag_is_lost_or_changes_a_tick(reviewer):
    proposed, typed = reviewer.ticked(), [".jobhunt", "3d", "+1", "#ask", "2", "@home", "-x"]
    reviewer.field("Acting as").focus()
    for tag in typed:
        reviewer.page.keyboard.press(tag[0])
        reviewer.page.keyboard.type(tag[1:] + ",")
        reviewer.press("ArrowDown")  # The next tag begins outside the field.
        expect(reviewer.page.get_by_role("checkbox").first).to_be_focused()
    assert reviewer.ticked() == proposed
    reviewer.press("Enter")
    reviewer.sees("Tagged “Bread called a”")
    assert reviewer.stored("a")["tags"] == proposed + typed


def test_a_ticked_private_box_stays_ticked_for_an_item_of_the_feed(neighbour, baker):
    baker.field("Private").check()
    baker.card("Feed").get_by_role("button", name="Save: Oat bread").click()
    expect(baker.field("Title")).to_have_value("Oat bread")
    expect(baker.field("Private")).to_be_checked()
    baker.button("Save").click()
    baker.sees("Saved “Oat bread” in private")
    assert baker.stored("oats")["private"]


def test_an_own_private_post_among_related_items_is_marked_and_lends_no_words(baker):
    baker.add("secret", "Wheat bread for my diagnosis", ["baking"], private=True, text="Ask the clinic")
    baker.card("Saved lately").get_by_role("button", name="Related: Wheat bread", exact=True).click()
    row = baker.card("Related items").get_by_role("listitem").filter(has_text="my diagnosis")
    expect(row.locator(".badge")).to_have_text("Private")
    expect(row.get_by_role("button")).to_have_text(["Edit", "Related"])
    row.get_by_role("button", name="Edit").click()
    expect(baker.field("Notes")).to_have_value("Ask the clinic")
    baker.field("Link").fill(link("other"))
    for label in ("Title", "Notes"):
        expect(baker.field(label)).to_have_value("")
    expect(baker.chips()).to_have_count(0)

    baker.field("Link").fill(link("secret"))
    baker.press("Tab")
    expect(baker.field("Notes")).to_have_value("Ask the clinic")
    baker.field("Notes").fill("Ask the clinic today")
    baker.field("Link").fill(link("other"))
    expect(baker.field("Notes")).to_have_value("Ask the clinic today")
    expect(baker.field("Private")).to_be_checked()


def test_a_box_that_was_unticked_for_a_new_link_publishes_no_stored_post(baker):
    baker.field("Private").check()
    baker.field("Private").uncheck()
    baker.field("Link").fill(link("gift"))
    baker.press("Tab")
    expect(baker.field("Private")).to_be_checked()
    baker.field("Private").uncheck()
    baker.button("Update").click()
    baker.sees("in public. “surprise” is stored as a private tag")
    baker.button("Undo saving").click()
    baker.sees("Restored “A gift of knives”")
    assert (baker.stored("gift")["private"], baker.stored("gift")["private_tags"]) == (True, [])


@pytest.mark.parametrize(("choice", "private"), [("Load only the new posts", 1), ("Load every post", 3)])
def test_a_second_load_counts_the_posts_that_the_store_has_in_private(visit, choice, private):
    for name in "ab":
        visit.add(name, name)
    visit.open()
    visit.check_file("bookmarks.html", "".join(f'<DT><A HREF="{link(name)}">{name}</A>\n' for name in "abc"))
    visit.page.get_by_role("radio", name=choice).check()
    expect(visit.figure("private")).to_have_text(str(private))
    visit.button("Load into your store").click()
    visit.sees("Loaded ")
    expect(visit.figure("private")).to_have_text(str(private))
    expect(visit.figure("public")).to_have_text(str(3 - private))
    assert sum(visit.stored(name)["private"] for name in "abc") == private


def test_a_public_load_of_private_posts_says_that_they_stay_private(visit):
    visit.add("a", "Old title", private=True)
    visit.open()
    visit.check_file("bookmarks.html", f'<DT><A HREF="{link("a")}">New title</A>\n')
    visit.sees("Found 1 post")
    visit.page.get_by_label("Make the owner’s posts public").check()
    visit.button("Check the file").press("Enter")
    expect(visit.figure("private")).to_have_text("1")
    visit.button("Load into your store").press("Enter")
    visit.sees("Loaded 0 posts")
    expect(visit.figure("private")).to_have_text("1")


def test_the_notes_of_a_private_post_stay_private_if_it_is_deleted_meanwhile(baker):
    baker.field("Link").fill(link("gift"))
    baker.press("Tab")
    expect(baker.field("Notes")).to_have_value("Notes")
    baker.field("Notes").fill("Notes and more")
    baker.service.call("remove", user=baker.user, item=link("gift"))
    baker.button("Update").click()
    expect(baker.button("Save")).to_be_visible()
    expect(baker.field("Private")).to_be_checked()


def test_a_tag_that_is_begun_while_review_loads_keeps_its_dot(reviewer):
    reviewer.go("Try")
    arrived = reviewer.hold("page/untagged")
    reviewer.go("Review")
    release = arrived()
    reviewer.page.keyboard.type(".job")
    release()
    reviewer.reviews(1)
    reviewer.page.keyboard.type("hunt")
    expect(reviewer.page.get_by_role("combobox").last).to_have_value(".jobhunt")
