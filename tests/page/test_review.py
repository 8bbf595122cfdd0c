"""The Review screen, used from the keyboard."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.service


@pytest.fixture
def reviewer(visit):
    for number in range(3):
        visit.add(f"old-{number}", f"Bread {number}", ["baking", "bread"], time=number, private=True)
    for age, name in enumerate("abc"):
        visit.add(name, f"Bread called {name}", time=1000 - age, text="Notes", private=name == "a")
    visit.open("review")
    at(visit, 1)
    return visit


def at(visit, position):
    visit.sees(f"Post {position} of")
    visit.settle()


def ticked(visit):
    return visit.page.locator("label:has(:checked) .name").all_inner_texts()


def test_accept_edit_skip_and_undo(reviewer):
    before = reviewer.stored("a")
    proposed = ticked(reviewer)
    assert sorted(proposed) == ["baking", "bread"]
    reviewer.press("Enter")
    at(reviewer, 2)
    assert reviewer.stored("a") == before | {"tags": proposed}

    second = ticked(reviewer)[1]
    reviewer.press("1", "e")
    reviewer.page.keyboard.type("sue 1")  # These are all shortcuts outside the field.
    reviewer.press("Enter", "Enter")
    at(reviewer, 3)
    post = reviewer.stored("b")
    assert post["tags"] == [second, "sue 1"]
    assert post["private_tags"] == [second]  # The user has used it only in private.

    reviewer.press("s")
    reviewer.sees("2 tagged, 1 skipped")
    reviewer.press("u", "u")
    at(reviewer, 2)
    assert reviewer.stored("b")["tags"] == []
    expect(reviewer.button("Remove sue 1")).to_be_visible()
    reviewer.press("u")
    at(reviewer, 1)
    assert reviewer.stored("a") == before


def test_skipped_posts_wait_across_a_reload_and_undo_across_screens(reviewer):
    reviewer.press("s")
    at(reviewer, 2)
    reviewer.page.reload()
    reviewer.sees("Bread called b")
    at(reviewer, 2)
    reviewer.press("Enter")
    at(reviewer, 3)
    reviewer.go("Tags")
    reviewer.go("Review")
    at(reviewer, 3)
    reviewer.press("u")
    at(reviewer, 2)
    reviewer.press("s")
    at(reviewer, 3)
    reviewer.press("s")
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
    reviewer.sees("Every post has tags")
    post = reviewer.stored("c")
    assert (post["title"], post["private"], bool(post["tags"])) == ("Made private", True, True)

    reviewer.add("c", "Edited again", ["later"])
    reviewer.press("u")
    reviewer.sees("has been changed or removed since")
    assert reviewer.stored("c")["tags"] == ["later"]


def test_quick_keys_accept_nothing_unseen(reviewer):
    write_arrived, proposal_arrived = reviewer.hold("v1/retag"), reviewer.hold("v1/suggest_tags")
    reviewer.press("Enter", "Enter", "s")
    write_arrived()()
    release = proposal_arrived()
    reviewer.press("Enter")
    release()
    at(reviewer, 2)
    reviewer.sees("1 tagged, 0 skipped")
    assert reviewer.stored("b")["tags"] == []


def test_a_failed_write_keeps_the_post_on_screen(reviewer):
    reviewer.page.context.set_offline(True)
    reviewer.press("Enter")
    reviewer.sees("The service did not answer")
    at(reviewer, 1)
    reviewer.page.context.set_offline(False)
    reviewer.press("Enter")
    at(reviewer, 2)


def test_nothing_to_review(visit):
    visit.add("a", "Kilns", ["clay"])
    visit.open("review")
    visit.sees("Nothing to review")
    visit.press("Enter", "s", "e", "1", "u")
    assert visit.stored("a")["tags"] == ["clay"]
