"""The page says truly what became of a write whose request or answer was lost, late or cut short."""

import pytest
from playwright.sync_api import expect

from tests.page.visit import link
from tests.server.running import changed, eventually, serving

pytestmark = pytest.mark.service

EXPORT = "".join(f'<DT><A HREF="{link(name)}" TAGS="clay">{name}</A>\n' for name in "abcde")
STALLING_LOAD = """
    import os, time
    import tagrec_es.server.calls  # It reads the signature of the real `add`.
    from itertools import islice
    from tagrec_es import AddResult, Recommender

    def add(self, posts, add=Recommender.add):
        first = add(self, list(islice(posts, 2)))
        while not os.path.exists(os.environ["GATE"]):
            time.sleep(0.01)
        return AddResult(first.added + add(self, posts).added)

    Recommender.add = add
"""


def save(visit):
    visit.field("Link").fill(link("spelt"))
    visit.field("Title").fill("Spelt")
    visit.button("Save").click()


@pytest.mark.parametrize("status", [None, 504])
def test_a_save_whose_answer_is_lost_is_found_in_the_store(baker, status):
    if status:
        baker.page.route("**/page/replace", lambda route: (route.fetch(), route.fulfill(status=status)))
    else:
        baker.lose_answer("page/replace")
    save(baker)
    baker.sees("Saved “Spelt” in public")
    expect(baker.field("Title")).to_have_value("")


def test_a_write_that_the_browser_sends_twice_is_reported_once_and_truly(baker):
    baker.send_twice("page/replace")
    save(baker)
    baker.sees("Saved “Spelt” in public")
    baker.go("Tags")
    baker.button("Remove baking").press("Enter")
    baker.sees("2 posts will lose")
    baker.send_twice("v1/remove_tags")
    baker.button("Remove").press("Enter")
    baker.sees("Removed “baking” from 2 posts")


def test_a_save_that_hangs_is_unknown_then_not_saved_and_saved_when_it_lands_late(visit_to, service):
    visit = visit_to(service)
    visit.stop_clock()
    visit.open()
    visit.page.route("**/page/replace", lambda route: None)
    with visit.page.expect_request("**/page/replace") as hanging:
        save(visit)
    visit.page.clock.fast_forward(5_000)
    visit.sees("It is not known yet whether “Spelt” was saved")
    visit.page.clock.fast_forward(20_000)
    visit.sees("“Spelt” was not saved. The service did not answer. The store does not have the change")
    expect(visit.field("Title")).to_have_value("Spelt")
    visit.service.client.post("/page/replace", content=hanging.value.post_data)
    visit.page.clock.fast_forward(2_000)
    visit.sees("Saved “Spelt”")
    service.call("forget", user=visit.user)


def test_an_outcome_stays_unknown_while_the_store_cannot_be_asked(reviewer):
    reviewer.page.route("**/page/find", lambda route: route.abort())
    reviewer.lose_answer("page/retag")
    reviewer.press("Enter")
    reviewer.sees("It is not known yet whether “Bread called a” was tagged")
    reviewer.sees("1 waiting for the store, 0 tagged")
    reviewer.page.unroute("**/page/find")
    reviewer.sees("Tagged “Bread called a”")
    reviewer.sees("1 tagged")
    reviewer.lose_answer("page/retag")
    reviewer.press("ArrowLeft")
    reviewer.sees("is untagged again")
    assert reviewer.stored("a")["tags"] == []


def test_every_other_write_whose_answer_is_lost_is_found_in_the_store(neighbour, baker):
    baker.add("loaf", "Loaf", ["sour-dough"])
    feed = baker.card("Feed")
    baker.lose_answer("v1/react")
    feed.get_by_role("button", name="Like: Oat bread").press("Enter")
    baker.sees("Liked “Oat bread”")
    baker.lose_request("v1/react")
    baker.button("Not interested: Oat bread").press("Enter")
    baker.sees("“Oat bread” was not hidden")

    baker.go("Posts")
    baker.lose_answer("page/replace")
    baker.button("Delete: Wheat bread").press("Enter")
    baker.sees("“Wheat bread” was deleted")

    baker.go("Tags")
    baker.lose_answer("v1/ignore_duplicates")
    baker.page.get_by_role("button", name="Ignore sour").press("Enter")
    baker.sees("1 ignored group")
    baker.button("Remove surprise").press("Enter")
    baker.sees("1 post will lose")
    baker.lose_answer("v1/remove_tags")
    baker.button("Remove").press("Enter")
    baker.sees("Removed “surprise” from 1 post")


def test_a_rename_that_is_cut_short_says_how_far_it_came(baker):
    def rename_one_post(route):
        baker.service.call("retag", user=baker.user, item=link("wheat"), tags=["bread"])
        route.abort()

    baker.go("Tags")
    baker.button("Rename baking").click()
    baker.field("New name").fill("bread")
    baker.sees("2 posts will change")
    baker.page.route("**/v1/merge_tags", rename_one_post, times=1)
    baker.press("Enter")
    baker.sees("“baking” was renamed only in part. The service did not answer. The store has changed 1 of 2")
    baker.sees("1 post will change")


@pytest.fixture
def stalled(visit_to, front, service, store, tmp_path):
    """A tab on a service that stores two posts of a load, and the rest once the file `gate` exists."""
    gate = tmp_path / "gate"
    with serving(
        store, token="earlier", command=changed(STALLING_LOAD), environment={"GATE": str(gate)}
    ) as own:
        front.service = own
        visit = visit_to(front)
        visit.gate = gate
        yield visit
        gate.touch()
    service.call("forget", user=visit.user)


def begin_load(visit, service):
    visit.open()
    visit.check_file("bookmarks.html", EXPORT)
    visit.button("Load into your store").press("Enter")
    eventually(lambda: len(service.call("posts", user=visit.user)) == 2)


def test_a_load_whose_service_is_killed_says_after_the_restart_how_much_was_stored(stalled, front, service):
    begin_load(stalled, service)
    front.service.process.kill()
    stalled.sees("It is not known yet whether “bookmarks.html” was loaded")
    stalled.does_not_see("Nothing is stored")
    front.service = service
    stalled.give_token()
    stalled.sees("was loaded only in part. The service did not answer. The store has 2 of the file’s 5 posts")
    stalled.button("Check the file").press("Enter")
    expect(stalled.figure("new")).to_have_text("3")
    stalled.button("Load into your store").press("Enter")
    stalled.sees("Loaded 3 posts")


def test_a_load_that_outlasts_its_connection_is_reported_when_it_has_ended(stalled, service):
    stalled.stop_clock()
    begin_load(stalled, service)
    with stalled.page.expect_request("**/page/compare"):
        stalled.page.clock.fast_forward(30_000)
    stalled.sees("The page is asking the store")
    stalled.gate.touch()
    stalled.sees("Loaded 5 posts")
    expect(stalled.figure("private")).to_have_text("5")


def test_a_later_write_leaves_the_report_of_a_failed_one_in_sight(neighbour, baker):
    baker.lose_request("page/replace")
    save(baker)
    baker.sees("“Spelt” was not saved")
    baker.card("Feed").get_by_role("button", name="Like: Oat bread").click()
    baker.sees("Liked “Oat bread”")
    baker.sees("“Spelt” was not saved")
    baker.button("Save").click()
    baker.sees("Saved “Spelt”")
    baker.does_not_see("was not saved")


def test_an_undo_that_failed_can_be_tried_again(baker):
    save(baker)
    baker.sees("Saved “Spelt”")
    baker.lose_request("page/replace")
    baker.button("Undo saving").press("Enter")
    baker.sees("was not removed")
    baker.button("Undo").press("Enter")
    baker.sees("Removed “Spelt”")


def test_a_file_that_changes_after_its_check_is_loaded_as_it_was_checked(baker, tmp_path):
    (file := tmp_path / "export.html").write_text(EXPORT)
    baker.button("Load an export").click()
    baker.field("File").set_input_files(file)
    baker.button("Check the file").click()
    expect(baker.button("Load into your store")).to_be_visible()
    file.unlink()
    baker.button("Load into your store").press("Enter")
    eventually(lambda: baker.stored("e"))


def test_a_post_that_has_changed_since_it_was_shown_is_not_deleted(baker):
    baker.go("Posts")
    expect(baker.button("Delete: Rye bread")).to_be_visible()
    baker.add("rye", "Rye bread", ["baking"], text="New notes")
    baker.button("Delete: Rye bread").press("Enter")
    baker.sees("has changed meanwhile")
    baker.sees("New notes")
    assert baker.stored("rye")
