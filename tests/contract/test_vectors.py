"""A store keeps one vector for each post, made by one model, and never needs the model for privacy."""

import shutil
from dataclasses import replace

import pytest

from tagrec_es import EncoderError, InputError, Post
from tagrec_es.meaning import encoder as encoders
from tagrec_es.meaning.model_files import find_model
from tagrec_es.meaning.vectors import matrix
from tagrec_es.schema.ids import id_of, short_id
from tagrec_es.schema.retrieval import PostVectors
from tests.stores.site import in_order

BREAD, LOAF, BIKE = POSTS = [
    Post("ada", "1", ["baking"], "A dense rye bread", time=1),
    Post("bob", "2", ["baking"], "Sourdough loaf", "Flour, water and salt.", time=2),
    Post("bob", "3", ["cycling"], "Mending a puncture", time=3, private=True),
]


def vectors(recommender, posts=POSTS, user="bob"):
    ids = [short_id(id_of(post)) for post in posts]
    store = recommender._connection.store
    [found] = recommender._connection.read(lambda _: store.retrieve([PostVectors(user, ids)]), None)
    return list(map(found.get, ids))


@pytest.fixture
def encoded(monkeypatch):
    """The texts that the model is given."""
    texts, encode = [], encoders.Encoder.encode
    monkeypatch.setattr(
        encoders.Encoder, "encode", lambda self, some: texts.extend(some) or encode(self, some)
    )
    return texts


@pytest.fixture
def folder(encoder, tmp_path):
    """A copy of the model."""
    files, copy = find_model(encoder), tmp_path / "model"
    copy.mkdir()
    shutil.copy(files.network, copy / "model.onnx")
    shutil.copy(files.tokenizer, copy)
    return copy


def test_vectors_follow_meaning_and_a_private_one_serves_only_its_owner(open_recommender, encoder):
    rec = open_recommender(encoder=encoder)
    rec.add([*POSTS, untitled := Post("cy", "4", ["baking"])])
    bread, loaf, bike = matrix(vectors(rec))
    assert bread @ loaf > bread @ bike + 0.2
    assert vectors(rec, [BIKE, untitled], "ada") == vectors(rec, [BIKE, untitled], None) == [None, None]
    assert (rec.status().encoder, rec.status().problems) == (encoder, ())

    alone = open_recommender("-alone", encoder=encoder)
    alone.add([BREAD])
    assert vectors(alone, [BREAD]) == vectors(rec, [BREAD])


def test_only_a_new_text_is_encoded(open_recommender, encoder, encoded):
    rec = open_recommender(encoder=encoder)
    rec.add(POSTS)
    before = vectors(rec)
    encoded.clear()
    rec.add([BREAD, replace(LOAF, tags=["flour"]), replace(BIKE, private=False)])
    rec.sync(POSTS)
    rec.merge_tags(["baking"], "bread")
    rec.reindex(language="none")
    assert (encoded, vectors(rec)) == ([], before)
    open_recommender().add([replace(BREAD, title="Rolls")])
    assert encoded == ["Rolls"]
    assert vectors(rec)[0] != before[0]


def test_reindex_turns_it_on_over_and_off_for_running_processes_too(open_recommender, encoder, folder):
    rec, running = open_recommender(), open_recommender()
    running.add(POSTS[:2])
    with pytest.raises(InputError, match="uses no encoder"):
        open_recommender(encoder=encoder).add(POSTS)
    rec.reindex(encoder=encoder)
    running.add(POSTS[2:])
    assert all(first := vectors(rec))
    assert open_recommender(encoder=folder).add([Post("cy", "4", title="The same model, elsewhere")]).added

    shutil.copytree(folder, other := folder.with_name("other"))
    (other / "tokenizer.json").write_text((folder / "tokenizer.json").read_text() + "\n")
    with pytest.raises(InputError, match=f"uses the encoder '{encoder}', not"):
        open_recommender(encoder=other).add(POSTS)
    rec.reindex(encoder=other)
    assert all(second := vectors(running))
    assert set(first).isdisjoint(second)

    rec.reindex(encoder=False)
    assert (vectors(running), running.status().encoder, running.settings.encoder) == ([None] * 3, None, None)


def test_without_the_model_nothing_is_lost_and_privacy_works(open_recommender, folder):
    open_recommender(encoder=folder).add(POSTS)
    folder.rename(away := folder.with_name("away"))
    encoders._load.cache_clear()

    rec = open_recommender(encoder=folder)
    assert rec.add([hidden := replace(BREAD, private=True)]).replaced == 1
    assert rec.remove("bob", LOAF.item) == 1
    later = [replace(BIKE, title="Mending a chain"), Post("cy", "4", title="Rolls", time=4)]
    with pytest.raises(EncoderError, match=r"no such folder\. No post was lost"):
        rec.add(iter(later))
    with pytest.raises(EncoderError, match="could not be loaded"):
        rec.reindex()
    assert in_order(rec.posts()) == [hidden, *later]
    assert vectors(rec, later) == [None, None]
    assert rec.status().problems[0].startswith("2 posts lack their vectors")
    assert rec.add([replace(later[1], private=True)]).replaced == 1
    assert rec.sync([hidden, *later]).replaced == 1

    away.rename(folder)
    assert rec.add(later).unchanged == 2
    assert all(vectors(rec, later))
    assert rec.status().problems == ()


def test_no_store_is_made_with_a_model_that_cannot_be_had(open_recommender, tmp_path):
    rec = open_recommender(encoder=tmp_path)
    with pytest.raises(EncoderError, match="no ONNX build"):
        rec.add(POSTS)
    assert not rec.exists()
