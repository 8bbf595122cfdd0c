"""The Tags screen: counts, duplicates, merging and renaming."""

import time

import pytest
from playwright.sync_api import expect

from tests.page.visit import link

pytestmark = pytest.mark.service


def test_a_group_of_duplicates_is_merged_after_a_dry_run(visit):
    for name, tag in zip("abcde", ["web-design"] * 3 + ["web_design", "webdesign"], strict=True):
        visit.add(name, tags=[tag])
    visit.open("tags")
    visit.card("Likely duplicates").get_by_role("button", name="Merge").click()
    visit.sees("2 posts will change")
    arrived = visit.hold("page/preview_merge")
    visit.page.get_by_role("dialog").get_by_role("checkbox", name="webdesign").uncheck()
    release = arrived()
    expect(visit.button("Merge")).to_be_disabled()
    release()
    visit.sees("1 post will change")
    assert visit.stored("d")["tags"] == ["web_design"]
    visit.button("Merge").click()
    visit.sees("Changed 1 post")
    assert [visit.stored(name)["tags"] for name in "de"] == [["web-design"], ["webdesign"]]
    expect(visit.page.get_by_role("row", name="web-design").get_by_role("cell").first).to_have_text("4")


def test_renaming_a_public_tag_leaves_private_ones(visit):
    visit.add("a", tags=["kiln"], private=True)
    visit.add("b", tags=["kiln"])
    visit.add("c", tags=["kiln"], user="potter")
    visit.add("d", tags=["oven"], user="potter")
    visit.open("tags")
    visit.button("All public tags").click()
    visit.button("Rename kiln").click()
    visit.sees("Type the new name")
    visit.page.keyboard.type("oven")
    visit.sees("2 posts will change")
    visit.sees("so the tags become one")
    visit.press("Enter")
    visit.sees("Changed 2 posts")
    assert [visit.stored(name)["tags"] for name in "ab"] == [["kiln"], ["oven"]]
    assert [post["tags"] for post in visit.service.call("posts", user="potter")] == [["oven"], ["oven"]]
    visit.service.call("forget", user="potter")


def test_any_of_5000_tags_can_be_found_and_merged(visit):
    tags = [f"t{number}" for number in range(5000)]
    posts = [{"user": visit.user, "item": link(start), "tags": tags[start::50]} for start in range(50)]
    visit.service.call("add", posts=posts)
    visit.open("tags")
    visit.sees("5,000 tags")
    expect(visit.page.get_by_role("rowheader")).to_have_count(50)
    for tag in ("t4321", "t1234"):
        visit.field("Find a tag").fill(tag)
        visit.page.get_by_role("checkbox", name=tag).check()
    visit.button("Merge selected…").click()
    visit.field("Merge into").fill("both")
    visit.sees("2 posts will change")
    visit.press("Enter")
    visit.sees("0 of 4,999 tags")


def test_a_merge_publishes_a_private_name_only_with_a_warning(visit):
    for name, tag in zip("abc", ["my-diagnosis", "my-diagnosis", "my_diagnosis"], strict=True):
        visit.add(name, tags=[tag], private=True)
    visit.add("d", tags=["health"])
    visit.open("tags")
    expect(visit.card("Likely duplicates").get_by_text("private")).to_have_count(2)
    visit.page.get_by_role("checkbox", name="my-diagnosis private").check()
    visit.page.get_by_role("checkbox", name="health", exact=True).check()
    visit.button("Merge selected…").click()
    expect(visit.field("Merge into")).to_have_value("health")
    expect(visit.button("Merge")).to_be_enabled()
    visit.field("Merge into").fill("my-diagnosis")
    visit.sees("“my-diagnosis” will be private on 1 post where the tag is public today")
    expect(visit.button("Merge")).to_be_enabled()
    visit.button("Cancel").click()

    visit.button("All public tags").click()
    visit.button("Rename health").click()
    visit.field("New name").fill("My Diagnosis")
    visit.sees("“My Diagnosis” is private today. It will become public on 1 post")
    expect(visit.button("Rename and make public")).to_be_enabled()
    visit.button("Cancel").click()

    visit.button("This user’s tags").click()
    visit.button("Rename health").click()
    visit.field("New name").fill("My Diagnosis")
    visit.sees("will be private on 1 post")
    visit.button("Rename").click()
    visit.sees("Changed 1 post")
    assert visit.stored("d")["private_tags"] == ["My Diagnosis"]


def test_a_rename_explains_capitals_and_is_confirmed_far_down_the_table(visit):
    visit.add("a", tags=[f"t{number}" for number in range(40)] + ["zinc"])
    visit.add("b", tags=["Zinc"])
    visit.open("tags")
    visit.field("Order").select_option("By name")
    visit.page.get_by_role("button", name="Rename zinc").click()
    visit.sees("Some posts spell this tag with other capitals")
    visit.button("Rename").click()
    visit.sees_without_scrolling("Changed 1 post")


def test_an_ignored_group_stays_ignored_and_can_be_brought_back(visit):
    visit.add("a", tags=["web-design", "kiln"])
    visit.add("b", tags=["webdesign", "kilns"])
    visit.open("tags")
    visit.button("Ignore web-design, webdesign").click()
    visit.sees("1 ignored group")
    assert visit.service.call("ignored_duplicates", user=visit.user) == [["web-design", "webdesign"]]
    visit.page.reload()
    visit.page.get_by_text("1 ignored group").click()
    visit.sees("1 group, the surest first")
    visit.button("Bring back web-design, webdesign").click()
    visit.sees("2 groups, the surest first")
    assert visit.service.call("ignored_duplicates", user=visit.user) == []


def test_a_tag_is_removed_after_a_dry_run(visit):
    visit.add("a", tags=["toread", "kiln"])
    visit.add("b", tags=["toread"], private=True)
    visit.open("tags")
    visit.button("Remove toread").click()
    visit.sees("2 posts will lose “toread”")
    assert visit.stored("b")["tags"] == ["toread"]
    visit.button("Remove").click()
    visit.sees("Removed “toread” from 2 posts")
    assert [visit.stored(name)["tags"] for name in "ab"] == [["kiln"], []]


def test_a_rising_tag_is_listed_with_its_reason(visit):
    usual = [
        {"user": f"u{n % 20}", "item": f"old-{n}", "tags": ["news"], "time": time.time() - n * 20_000}
        for n in range(400)
    ]
    sudden = [{"user": f"u{n}", "item": f"new-{n}", "tags": ["eclipse"]} for n in range(15)]
    headers = {"authorization": "Bearer the-token-of-news"}
    visit.service.client.post("/sites/news/v1/add", json={"posts": usual + sudden}, headers=headers)
    visit.page.goto(f"{visit.service.url}/sites/news/#token=the-token-of-news")
    visit.go("Tags")
    expect(visit.card("Rising on the site")).to_contain_text("eclipse15 people used it in the last")
