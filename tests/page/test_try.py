"""The Try screen: saving a link, suggestions, completion, the feed and related items."""

import pytest
from playwright.sync_api import expect

from tests.page.visit import link
from tests.server.running import eventually

pytestmark = pytest.mark.service


def test_a_link_is_saved_with_a_suggested_and_a_completed_tag(baker):
    kept_before = baker.service.metric("tagrec_tags_kept_total")
    baker.field("Link").fill("example.org/spelt")
    baker.field("Title").fill("Spelt bread")
    suggestion = baker.page.get_by_role("button", name="baking")
    expect(suggestion).to_contain_text("You used it on")
    suggestion.click()
    tags = baker.page.get_by_role("combobox", name="Tags")
    tags.fill("surp")
    option = baker.page.get_by_role("option", name="surprise")
    expect(option).to_be_visible()
    baker.press("ArrowDown")
    expect(tags).to_have_attribute("aria-activedescendant", option.get_attribute("id"))
    baker.press("Enter")
    tags.fill("still typed")
    baker.press("Escape")
    baker.button("Save").click()
    baker.sees("Saved “Spelt bread” in public")
    post = baker.stored("spelt")
    assert post["tags"] == ["baking", "surprise", "still typed"]
    assert post["private_tags"] == ["surprise"]
    expect(baker.card("Saved lately")).to_contain_text("Spelt bread")
    eventually(lambda: baker.service.metric("tagrec_tags_kept_total") > kept_before)


def test_a_user_whose_posts_are_private_saves_in_private(visit):
    visit.add("a", "Kilns", private=True)
    visit.open()
    visit.sees("Kilns")
    visit.field("Link").fill(link("b"))
    visit.button("Save").click()
    visit.sees("in private")
    assert visit.stored("b")["private"]


def test_a_post_that_the_form_has_not_seen_is_not_replaced(baker):
    with baker.page.expect_response("**/page/find"):
        baker.field("Link").fill(link("late"))
        baker.press("Tab")
    baker.field("Tags").fill("mine,")
    baker.add("late", "Stored meanwhile", ["first"])
    before = baker.stored("late")
    baker.button("Save").click()
    baker.sees("was not saved. This link is saved already")
    expect(baker.chips()).to_have_text(["first", "mine"])
    assert baker.stored("late") == before

    baker.add("late", "Stored meanwhile", ["second"], private=True)
    baker.button("Update").press("Enter")
    baker.sees("has been changed meanwhile")
    expect(baker.chips()).to_have_text(["second", "mine"])
    expect(baker.field("Private")).to_be_checked()
    assert baker.stored("late")["tags"] == ["second"]


def test_enter_moves_on_and_a_save_is_one_write_that_can_be_undone(baker):
    baker.field("Link").fill(link("new"))
    baker.press("Enter")
    baker.page.keyboard.type("A new link")
    baker.press("Enter")
    expect(baker.field("Notes")).to_be_focused()
    assert baker.stored("new") is None
    baker.field("Tags").fill("Sur_prise,")
    expect(baker.page.get_by_role("list", name="Chosen tags")).to_contain_text("private")
    with baker.page.expect_response("**/page/replace") as created:
        baker.button("Save").click()
    assert created.value.json()["post"]["private_tags"] == ["Sur_prise"]
    baker.sees_without_scrolling("“Sur_prise” is stored as a private tag")
    baker.button("Undo saving").click()
    baker.sees("Removed “A new link”")
    assert baker.stored("new") is None
    expect(baker.field("Title")).to_have_value("A new link")


def test_a_link_is_looked_up_when_its_field_is_left_and_not_while_it_is_typed(baker):
    requests = []
    baker.page.on("request", lambda request: requests.append(request.url.rpartition("/")[2]))
    with baker.page.expect_response("**/v1/suggest_tags"):
        baker.field("Link").press_sequentially(link("rye"))
    assert "find" not in requests
    baker.press("Enter")
    baker.sees("This link is saved already")
    expect(baker.field("Title")).to_have_value("Rye bread")


def test_a_link_of_spaces_is_refused_in_the_forms_words(baker):
    baker.field("Link").fill("  ")
    baker.button("Save").click()
    expect(baker.field("Link")).to_have_js_property("validationMessage", "Type or paste a link.")


def test_tab_takes_the_first_completion_even_before_it_is_listed(baker):
    baker.field("Tags").fill("sourd")
    expect(baker.page.get_by_role("option", name="sourdough")).to_be_visible()
    baker.sees("Tab takes the first completion")
    baker.press("Tab")
    expect(baker.button("Remove sourdough")).to_be_visible()
    baker.page.keyboard.type("bak")
    baker.press("Tab")
    expect(baker.button("Remove baking")).to_be_visible()
    baker.press("Tab")
    expect(baker.field("Tags")).not_to_be_focused()


@pytest.mark.parametrize(
    ("keys", "tags"),
    [
        (["Backspace", *"bak", "Tab"], ["baking"]),
        ([*"bak", "Tab", "Backspace"], ["sourdough"]),
        ([*"oops", "Enter", "Backspace"], ["sourdough"]),
        ([*"kiln", "Enter"], ["sourdough", "kiln"]),
        ([*"kiln", "Enter", *"kiln", "Tab", *"kil", "Tab", *"bak", "Tab"], ["sourdough", "kiln", "baking"]),
        ([*"bak", "Enter", *"bak", "Tab"], ["sourdough", "bak", "baking"]),
    ],
)
def test_a_completion_on_its_way_is_edited_like_any_tag(baker, keys, tags):
    held = []
    baker.page.route("**/suggest_tags", lambda route: held.append(route))
    baker.field("Tags").fill("sourd")
    baker.press("Tab", *keys)
    baker.field("Link").fill(link("spelt"))
    baker.button("Save").click()
    baker.page.route("**/suggest_tags", lambda route: route.continue_())
    for route in held:
        route.continue_()
    baker.sees("Saved “")
    assert baker.stored("spelt")["tags"] == tags


def test_a_draft_is_set_aside_for_another_link_and_comes_back(baker):
    baker.field("Title").fill("Half written")
    baker.field("Tags").fill("half")
    baker.card("Saved lately").get_by_role("button", name="Edit: Rye bread").click()
    baker.sees("What you had typed is set aside")
    baker.button("Update").click()
    expect(baker.field("Title")).to_have_value("Half written")
    expect(baker.field("Tags")).to_have_value("half")
    assert baker.stored("rye")["tags"] == ["baking", "sourdough"]


def test_typed_tags_stay_when_a_saved_link_is_edited(baker):
    baker.card("Saved lately").get_by_role("button", name="Edit: A gift of knives").click()
    expect(baker.button("Remove surprise")).to_be_visible()
    baker.field("Tags").fill("steel,")
    baker.field("Link").fill(link("other"))
    expect(baker.page.get_by_role("list", name="Chosen tags").locator("bdi")).to_have_text(["steel"])
    expect(baker.field("Title")).to_have_value("")


def test_a_late_suggestion_does_not_overwrite_a_newer_one(baker):
    arrived = baker.hold("v1/suggest_tags")
    baker.field("Title").fill("Rye bread")
    release = arrived()
    baker.field("Title").fill("")
    release()
    expect(baker.page.get_by_role("group", name="Suggested tags").get_by_role("button")).to_have_count(0)


def test_the_feed_hides_an_item_and_brings_it_back(visit):
    visit.page.goto(f"{visit.service.url}/#token={visit.service.token}")
    visit.button("Sample").click()
    feed = visit.card("Feed")
    titles = feed.get_by_role("link")
    expect(titles).to_have_count(4)
    first = titles.first.inner_text()

    visit.button(f"Related: {first}").first.click()
    expect(visit.card("Related items")).to_contain_text(f"For “{first}”")
    expect(visit.card("Related items").get_by_role("link").first).to_be_visible()

    visit.button(f"Not interested: {first}").click()
    expect(visit.button(f"Undo hiding {first}")).to_be_focused()
    visit.press("Enter")
    expect(visit.button(f"Not interested: {first}")).to_be_focused()
    visit.press("Enter")
    visit.sees("will not come back")

    visit.page.reload()
    visit.button("Show more").click()
    expect(titles.nth(4)).to_be_focused()
    listed = titles.all_inner_texts()
    assert first not in listed
    assert len(set(listed)) == len(listed)

    visit.button("Hidden items").click()
    visit.page.get_by_role("dialog").get_by_role("checkbox", name=first).check()
    visit.button("Bring back").click()
    expect(titles.first).to_have_text(first)


def test_a_new_tag_is_offered_and_a_repost_is_named(neighbour, baker):
    baker.field("Title").fill("Oat bread")
    warning = baker.page.get_by_role("status").filter(has_text="This may be a repost")
    expect(warning).to_contain_text("It has the same title")
    baker.field("Title").fill("Pumpernickel")
    expect(baker.page.get_by_role("button", name="pumpernickel new")).to_contain_text("would be a new tag")
    expect(warning).to_have_count(0)
    baker.field("Link").fill(link("oats"))
    expect(warning).to_contain_text("It has the same link")


def test_an_item_is_liked_and_unliked_and_a_neighbour_is_offered_to_follow(neighbour, baker):
    expect(baker.card("People to follow")).to_contain_text("neighbour")
    like = baker.card("Feed").get_by_role("button", name="Like: Oat bread")
    like.click()
    baker.sees("Liked “Oat bread” in public")
    expect(like).to_have_attribute("aria-pressed", "true")
    [reaction] = baker.service.call("reactions", user=baker.user)
    assert (reaction["item"], reaction["kind"], reaction["private"]) == (link("oats"), "like", False)
    baker.page.reload()
    baker.button("Liked items").click()
    baker.page.get_by_role("checkbox", name="Oat bread").check()
    baker.button("Unlike").click()
    expect(like).to_have_attribute("aria-pressed", "false")
    assert baker.service.call("reactions", user=baker.user) == []
