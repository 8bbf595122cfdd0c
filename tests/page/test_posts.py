"""The Posts screen: finding, editing and deleting the user's posts."""

import pytest
from playwright.sync_api import expect

from tests.page.visit import link

pytestmark = pytest.mark.service


def test_posts_are_found_by_words_and_tags_a_page_at_a_time(baker):
    notes = [{"user": baker.user, "item": link(n), "title": f"Note {n}", "time": n} for n in range(22)]
    baker.service.call("add", posts=notes)
    baker.go("Posts")
    titles = baker.card("Posts").get_by_role("link")
    expect(titles).to_have_count(20)
    baker.button("Show more").press("Enter")
    expect(titles).to_have_count(25)
    expect(titles.nth(20)).to_be_focused()
    baker.field("Words").fill("breads")
    expect(titles).to_have_text(["Wheat bread", "Rye bread"])
    baker.field("With tags").fill("sourd")
    baker.press("Tab")
    expect(titles).to_have_text(["Rye bread"])
    baker.field("Words").fill("knives")
    baker.sees("No post has all of those")


def test_an_edit_changes_only_what_was_edited_and_can_be_undone(visit):
    fields = {
        "text": "Two\r\nlines" + " word" * 2_500,
        "time": None,
        "private_tags": ["secret"],
        "url": link("by-id"),
    }
    visit.add("a", "Kilns", ["clay", "old", "secret"], **fields)
    before = visit.stored("a")
    visit.open("posts")
    visit.button("Edit: Kilns").click()
    visit.field("Title").fill("Wood kilns")
    visit.button("Remove old").click()
    visit.field("Tags").fill("fire")
    visit.button("Update").press("Enter")
    expect(visit.page.get_by_role("link", name="Wood kilns")).to_be_visible()
    expect(visit.button("Edit: Wood kilns")).to_be_focused()
    assert visit.stored("a") == before | {"title": "Wood kilns", "tags": ["clay", "secret", "fire"]}
    visit.button("Undo saving").click()
    expect(visit.field("Title")).to_have_value("Wood kilns")
    assert visit.stored("a") == before
    visit.button("Cancel").click()
    expect(visit.button("Edit: Kilns")).to_be_visible()


def test_a_deleted_post_comes_back_as_it_was(baker):
    before = baker.stored("gift")
    baker.go("Posts")
    baker.button("Delete: A gift of knives").dblclick()
    expect(baker.button("Undo deleting A gift of knives")).to_be_focused()
    assert baker.stored("gift") is None
    baker.press("Enter")
    expect(baker.button("Delete: A gift of knives")).to_be_focused()
    assert baker.stored("gift") == before
