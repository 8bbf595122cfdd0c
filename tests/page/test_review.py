"""The Review screen, used from the keyboard."""

import pytest
from playwright.sync_api import expect

from tests.tags.sites import private_library

pytestmark = pytest.mark.service


UNTICK_BOTH = "ArrowDown", "Space", "ArrowDown", "Space"


def test_accept_edit_skip_and_undo(reviewer):
    before = reviewer.stored("a")
    proposed = reviewer.ticked()
    assert sorted(proposed) == ["baking", "bread"]
    reviewer.press("Enter")
    reviewer.reviews(2)
    assert reviewer.stored("a") == before | {"tags": proposed}

    second = reviewer.ticked()[1]
    reviewer.press("ArrowDown", "Space")
    reviewer.page.keyboard.type("sue 1")
    reviewer.press("Enter", "Enter")
    reviewer.reviews(3)
    post = reviewer.stored("b")
    assert post["tags"] == [second, "sue 1"]
    assert post["private_tags"] == [second]  # The user has used it only in private.

    reviewer.press("ArrowRight")
    reviewer.sees("2 tagged, 1 skipped")
    reviewer.press("ArrowLeft", "ArrowLeft")
    reviewer.reviews(2)
    assert reviewer.stored("b")["tags"] == []
    expect(reviewer.button("Remove sue 1")).to_be_visible()
    reviewer.press("ArrowLeft")
    reviewer.reviews(1)
    assert reviewer.stored("a") == before


def test_skipped_posts_wait_across_a_reload_and_undo_across_screens(reviewer):
    reviewer.press("ArrowRight")
    reviewer.reviews(2)
    reviewer.page.reload()
    reviewer.sees("Bread called b")
    reviewer.reviews(2)
    reviewer.press("Enter")
    reviewer.reviews(3)
    reviewer.go("Tags")
    reviewer.go("Review")
    reviewer.reviews(3)
    reviewer.press("ArrowLeft")
    reviewer.reviews(2)
    reviewer.press("ArrowRight")
    reviewer.reviews(3)
    reviewer.press("ArrowRight")
    reviewer.button("Review 3 skipped posts").click()
    reviewer.sees("Bread called a")


def test_a_stale_page_undoes_no_later_change(reviewer):
    reviewer.add("a", "Tagged elsewhere", ["theirs"])
    reviewer.press("Enter")
    reviewer.sees("has been tagged or removed elsewhere")
    assert reviewer.stored("a")["tags"] == ["theirs"]

    reviewer.settle()
    reviewer.service.call("remove", user=reviewer.user, item=reviewer.stored("b")["item"])
    reviewer.press("Enter")
    reviewer.sees("Post 1 of 1")
    assert reviewer.stored("b") is None

    reviewer.settle()
    reviewer.add("c", "Made private", private=True)
    reviewer.press("Enter")
    reviewer.sees("Tagged “Bread called c”")
    post = reviewer.stored("c")
    assert (post["title"], post["private"], bool(post["tags"])) == ("Made private", True, True)

    reviewer.add("c", "Edited again", ["later"])
    reviewer.press("ArrowLeft")
    reviewer.sees("was not untagged. It has been tagged or removed elsewhere")
    assert reviewer.stored("c")["tags"] == ["later"]


def test_keys_pressed_during_a_write_apply_in_order_to_the_next_posts(reviewer):
    arrived = reviewer.hold("page/retag")
    reviewer.press("Enter")
    release = arrived()
    reviewer.page.keyboard.type("ubuntu")
    reviewer.press("Enter", "Enter", "ArrowRight")
    reviewer.sees("2 waiting for the store, 0 tagged, 1 skipped")
    assert reviewer.stored("a")["tags"] == []
    release()
    reviewer.sees("Tagged “Bread called b”")
    assert [sorted(reviewer.stored(name)["tags"]) for name in "abc"] == [
        ["baking", "bread"],
        ["baking", "bread", "ubuntu"],
        [],
    ]


def test_an_undo_waits_for_the_write_that_it_undoes(reviewer):
    arrived = reviewer.hold("page/retag")
    reviewer.press("Enter", "ArrowLeft")
    arrived()()
    reviewer.sees("is untagged again")
    reviewer.reviews(1)
    assert reviewer.stored("a")["tags"] == []


def test_an_accept_waits_for_the_completion_that_tab_asked_for(reviewer):
    reviewer.press(*UNTICK_BOTH)
    reviewer.page.keyboard.type("bak")
    reviewer.press("Tab")
    reviewer.page.keyboard.type("kiln")
    reviewer.press("Enter", "Enter")
    reviewer.sees("Tagged “Bread called a”")
    assert sorted(reviewer.stored("a")["tags"]) == ["baking", "kiln"]


def test_the_start_of_a_ticked_tag_is_completed_to_it(reviewer):
    proposed = reviewer.ticked()
    reviewer.page.keyboard.type("bak")
    reviewer.press("Tab", "Enter")
    reviewer.sees("Tagged “Bread called a”")
    assert reviewer.stored("a")["tags"] == proposed


def test_a_post_whose_write_fails_comes_back_with_its_tags(reviewer):
    reviewer.field("Other tags").fill("rye,")
    reviewer.lose_request("page/retag")
    reviewer.press("Enter")
    reviewer.sees("was not tagged. The service did not answer. The store does not have the change")
    reviewer.sees("0 tagged, 0 skipped")
    reviewer.press("ArrowRight")
    reviewer.sees("This post has come back")
    reviewer.press("Enter")
    reviewer.sees("Tagged “Bread called a”")
    assert sorted(reviewer.stored("a")["tags"]) == ["baking", "bread", "rye"]


def test_private_tags_are_marked_and_the_message_is_seen_in_a_small_window(reviewer):
    reviewer.page.set_viewport_size({"width": 375, "height": 480})
    reviewer.press("ArrowRight")
    expect(reviewer.page.get_by_role("checkbox", name="baking private")).to_be_checked()
    reviewer.page.get_by_role("checkbox", name="bread private").first.uncheck()
    reviewer.press("Enter")
    reviewer.sees_without_scrolling("“baking” is stored as a private tag")


def test_enter_accepts_after_the_link_is_opened_or_the_tab_is_clicked(visit):
    for age, name in enumerate("ab"):
        visit.add(name, f"Post {name}", item=f"{visit.service.url}/static/logo.svg?{name}", time=9 - age)
    visit.open("review")
    visit.field("Other tags").fill("first,")
    with visit.page.expect_popup():
        visit.page.get_by_role("link", name="Post a").click()
    visit.press("Enter")
    visit.sees("Tagged “Post a”")
    with visit.page.expect_popup() as opened:
        visit.press("Shift+Enter")
    opened.value.wait_for_url("**/logo.svg?b")
    visit.field("Other tags").fill("second,")
    visit.go("Review")
    visit.press("Enter")
    visit.sees("Tagged “Post b”")


def test_typed_tags_and_ticks_outlast_a_visit_to_another_screen(reviewer):
    kept = reviewer.ticked()[1:]
    reviewer.press("ArrowDown", "Space")
    reviewer.field("Other tags").fill("rye,")
    reviewer.go("Tags")
    reviewer.sees("Likely duplicates")
    reviewer.go("Review")
    reviewer.reviews(1)
    expect(reviewer.button("Remove rye")).to_be_visible()
    assert reviewer.ticked() == kept


def test_an_unlikely_tag_is_not_ticked_and_not_stored(visit):
    for number in range(24):
        visit.add(f"old-{number}", f"Word{number}", [f"tag{number % 8}"], private=True)
    visit.add("new", "Sixty years of urban change", private=True)
    arrived = visit.hold("v1/suggest_tags")
    visit.open("review")
    release = arrived()
    visit.press("Enter")
    release()
    visit.sees("was not tagged. Nothing was ticked")
    visit.reviews(1)
    expect(visit.page.get_by_role("checkbox").first).not_to_be_checked()
    visit.press("Enter")
    visit.sees("Nothing is ticked")
    assert visit.stored("new")["tags"] == []


def test_nothing_to_review(visit):
    visit.add("a", "Kilns", ["clay"])
    visit.open("review")
    visit.sees("Nothing to review")
    visit.press("Enter", "ArrowRight", "+", "1", "ArrowLeft")
    assert visit.stored("a")["tags"] == ["clay"]


def test_a_private_library_is_offered_training_once_and_sees_its_progress(visit):
    fields = "user", "item", "tags", "title", "private"
    posts = [
        {name: getattr(post, name) for name in fields} | {"time": n}
        for n, post in enumerate(private_library(visit.user))
    ]
    visit.service.call("add", posts=posts)
    visit.add("bare", "A note")
    visit.open("review")
    visit.button("Train on my posts…").click()
    visit.sees("The tag ranker is the shipped one")
    running = {"state": "running", "summary": "Fitting: 3 of 4", "done": 3, "total": 4}
    # The real training may be over before the page first asks about it.
    visit.page.route("**/v1/training", lambda route: route.fulfill(json=running))
    visit.button("Start training").click()
    expect(visit.page.get_by_role("progressbar", name="Training")).to_have_attribute("value", "3")
    visit.sees("Fitting: 3 of 4")
    visit.page.unroute("**/v1/training")
    expect(visit.page.get_by_text("the new ranker is now in use")).to_be_visible(timeout=120_000)
    visit.sees("The tag ranker was trained for this user on")
    with visit.page.expect_response("**/should_train") as offer:
        visit.page.reload()
    assert offer.value.json() is False
    visit.reviews(1)
    expect(visit.page.get_by_text("Most of your tagged posts are private")).to_be_hidden()
