"""The Tags screen: counts, duplicates, merging and renaming."""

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
    visit.page.get_by_role("dialog").get_by_role("checkbox", name="webdesign").uncheck()
    expect(visit.button("Merge")).to_be_disabled()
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
