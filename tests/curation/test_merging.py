"""What a merge makes of one post."""

from hypothesis import given
from hypothesis import strategies as st

from tagrec_es import Post
from tagrec_es.curation.merging import Merge

paths = (
    st.lists(st.sampled_from(["a", "A", "b", "ß", "ss", ""]), min_size=1, max_size=4)
    .map("/".join)
    .filter(bool)
)


@given(
    st.lists(paths, min_size=1, max_size=3),
    paths,
    st.lists(paths, max_size=6),
    st.sampled_from([None, "ann"]),
)
def test_a_second_merge_of_children_changes_nothing(tags, into, on_post, user):
    merge = Merge.of(tags, into, user, children=True)
    merged = merge.applied_to(Post("ann", "1", on_post, private_tags=on_post[:2]))
    assert merge.applied_to(merged) == merged
