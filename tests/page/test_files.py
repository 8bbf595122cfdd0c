"""Loading an export and downloading the result."""

import io
import json

import pytest
from playwright.sync_api import expect

from tagrec_es.readers import read_posts
from tests.page.visit import link

pytestmark = pytest.mark.service

EXPORT = """<!DOCTYPE NETSCAPE-Bookmark-file-1>
<DL><p>
<DT><H3>Kitchen</H3>
<DL><p>
<DT><A HREF="https://example.org/rye" ADD_DATE="1600000000" TAGS="baking">Rye bread</A>
<DT><A HREF="https://example.org/spelt" ADD_DATE="1600000001" TOREAD="1" TAGS="">Spelt bread</A>
</DL><p>
</DL><p>
"""


def download(visit, label):
    visit.button("Download").click()
    visit.page.get_by_role("radio", name=label).check()
    with visit.page.expect_download() as started:
        visit.page.get_by_role("dialog").get_by_role("button", name="Download").click()
    visit.settle()
    return started.value.path().read_bytes()


def test_an_export_is_loaded_reviewed_and_taken_back(visit):
    visit.open()
    visit.check_file("bookmarks.html", EXPORT)
    visit.sees("Found 2 posts")
    assert visit.stored("rye") is None
    visit.button("Load into your store").click()
    visit.button("Review the untagged posts").click()
    assert visit.stored("rye")["private"]
    visit.sees("Post 1 of 1")
    visit.settle()
    visit.press("Enter")
    visit.sees("Tagged “Spelt bread”")

    assert download(visit, "Your bookmark HTML").decode() == EXPORT.replace('TAGS=""', 'TAGS="baking"')
    visit.sees("1 bookmark gained tags")
    visit.button("Close").click()
    for label in ("CSV", "JSON Lines", "New bookmark HTML"):
        posts = read_posts(io.BytesIO(download(visit, label)), user=visit.user)
        assert [(post.tags, post.private) for post in posts] == [(("baking",), True)] * 2


def test_loading_again_keeps_the_reviewed_posts_unless_told_otherwise(visit):
    visit.add("spelt", "Spelt bread", ["reviewed"])
    visit.open()
    visit.check_file("bookmarks.html", EXPORT)
    for label, posts in (("new", "1"), ("replaced", "0"), ("unchanged", "1")):
        expect(visit.figure(label)).to_have_text(posts)
    visit.sees("would make 1 stored post more private")
    visit.button("Load into your store").click()
    visit.button("Done").click()
    assert [visit.stored(name)["tags"] for name in ("rye", "spelt")] == [["baking"], ["reviewed"]]

    visit.check_file("bookmarks.html", EXPORT)
    visit.page.get_by_role("radio", name="Load every post").check()
    expect(visit.figure("replaced")).to_have_text("1")
    visit.button("Load into your store").click()
    visit.sees("Loaded 1 post")
    assert visit.stored("spelt")["tags"] == []


def test_a_copy_withholds_the_tags_of_private_bookmarks_and_says_what_it_did(visit):
    export = (
        f'<DT><A HREF="{link("a")}" PRIVATE="1" TAGS="my-diagnosis">Clinic opening hours</A>\n'
        f'<DT><A HREF="{link("b")}" PRIVATE="0" TAGS="">Clinic opening hours in winter</A>\n'
    )
    visit.add("saved-here", "Kilns", ["clay"])
    visit.open()
    visit.check_file("bookmarks.html", export)
    visit.button("Load into your store").click()
    visit.button("Review the untagged posts").click()
    visit.page.get_by_role("checkbox", name="my-diagnosis").check()
    visit.press("Enter")
    visit.sees("with “my-diagnosis”")
    visit.service.call("retag", user=visit.user, item=link("b"), tags=["my-diagnosis", "editor, gnu"])
    assert download(visit, "Your bookmark HTML").decode() == export.replace('TAGS=""', 'TAGS="editor-gnu"')
    for words in ("1 bookmark gained", "lacks 1 stored post", "withholds 1 private tag", "as “editor-gnu”"):
        visit.sees(words)

    unrelated = {"name": "other.html", "mimeType": "text/html", "buffer": EXPORT.encode()}
    visit.field("The export that you loaded").set_input_files(unrelated)
    visit.page.get_by_role("dialog").get_by_role("button", name="Download").click()
    visit.sees("other.html has none of this user's posts")


def test_a_bibliography_is_taken_back_and_what_is_left_alone_is_listed(visit):
    visit.add("a", "Kilns", ["clay"])
    library = f"@misc{{a, title = {{Kilns}}, url = {{{link('a')}}},}}\n@misc{{b, title = {{Cut"
    visit.open()
    visit.button("Download").click()
    visit.page.get_by_role("radio", name="Your bookmark HTML").check()
    chosen = {"name": "library.bib", "mimeType": "text/plain", "buffer": library.encode()}
    visit.field("The export that you loaded").set_input_files(chosen)
    with visit.page.expect_download() as started:
        visit.page.get_by_role("dialog").get_by_role("button", name="Download").click()
    assert started.value.suggested_filename == "tagged.bib"
    assert started.value.path().read_text() == library.replace("},}", "}, keywords = {clay},}")
    for words in ("1 reference gained tags", "library.bib, line 2"):
        visit.sees(words)


def test_rejected_records_are_listed(visit):
    visit.open()
    lines = [json.dumps({"item": link(name), "tags": ["clay"]}) for name in "ab"]
    visit.check_file("<b>.jsonl", f"{lines[0]}\n{{broken\n{lines[1]}\n")
    visit.sees("1 record rejected")
    visit.button("Load into your store").click()
    visit.sees("Loaded 2 posts")
    visit.sees("<b>.jsonl, line 2")


def test_a_file_in_doubt_opens_the_option_that_settles_it(visit):
    visit.open()
    visit.check_file("links.csv", f"url,tags,date\n{link('a')},clay,01/02/2024\n")
    expect(visit.page.get_by_role("alert")).to_contain_text("set “Order of dates” to day-first")
    visit.page.get_by_label("Order of dates").select_option("day-first")
    visit.button("Check the file").click()
    visit.button("Load into your store").click()
    visit.button("Done").click()
    assert visit.stored("a")["time"] == "2024-02-01T00:00:00Z"


def test_a_file_is_the_owners_unless_its_own_users_are_kept(visit):
    first, second = f"{visit.user}-1", f"{visit.user}-2"
    visit.open()
    visit.check_file("one.csv", f"user,url\n{first},{link('a')}\n")
    visit.button("Load into your store").click()
    visit.sees("Loaded 1 post")
    assert (visit.stored("a")["user"], visit.service.call("posts", user=first)) == (visit.user, [])

    visit.button("Review the untagged posts").click()
    visit.check_file("site.csv", f"user,url,private\n{first},{link('b')},1\n{second},{link('b')},1\n")
    expect(visit.page.get_by_role("alert")).to_contain_text("tick “Keep the file’s own users”")
    visit.page.get_by_label("Keep the file’s own users").check()
    expect(visit.page.get_by_label("Owner", exact=True)).to_be_disabled()
    visit.button("Check the file").click()
    visit.sees("The posts belong to 2 users")
    visit.button("Load into your store").click()
    visit.sees("Loaded 2 posts")
    assert [len(visit.service.call("posts", user=user)) for user in (first, second)] == [1, 1]


def test_a_download_says_what_it_leaves_out(visit):
    visit.add("a", "Kilns")
    visit.add("b", "A book", item="isbn:1")
    visit.open()
    assert b"Kilns" in download(visit, "New bookmark HTML")
    visit.sees("leaves out 1 post")


def test_a_backup_keeps_the_likes_and_the_hidden_items(visit):
    visit.add("a", "Kilns")
    visit.service.call("dismiss", user=visit.user, item=link("dull"))
    visit.service.call("react", reactions=[{"user": visit.user, "item": link("good")}])
    before = visit.service.call("reactions", user=visit.user)
    visit.open()
    backup = download(visit, "JSON Lines")
    visit.service.call("forget", user=visit.user)
    visit.check_file("posts.jsonl", backup.decode())
    visit.button("Load into your store").click()
    visit.sees("Loaded 1 post")
    visit.sees("2 reactions")
    assert visit.service.call("reactions", user=visit.user) == before


def test_a_copy_carries_a_rename_when_it_is_asked_to(visit):
    visit.open()
    visit.check_file("bookmarks.html", EXPORT)
    visit.button("Load into your store").click()
    visit.button("Review the untagged posts").click()
    visit.reviews(1)
    visit.service.call("merge_tags", tags=["baking"], into="bread", user=visit.user)
    assert download(visit, "Your bookmark HTML").decode() == EXPORT.replace("baking", "baking,bread")
    visit.sees("keeps tags that its posts no longer have: “baking”")
    visit.page.get_by_label("Carry renames and removals").check()
    with visit.page.expect_download() as started:
        visit.page.get_by_role("dialog").get_by_role("button", name="Download").press("Enter")
    assert started.value.path().read_text() == EXPORT.replace("baking", "bread")
    visit.sees("The copy no longer has “baking”")
