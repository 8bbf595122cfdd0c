"""A model is used as its files say or is refused, and its checksum covers all that decides its vectors."""

import re

import pytest

from tagrec_es import EncoderError, Post, Recommender
from tagrec_es.meaning import model_files
from tagrec_es.meaning.encoder import Encoder
from tagrec_es.meaning.usage import Usage
from tagrec_es.meaning.vectors import matrix
from tests.contract.test_vectors import vectors
from tests.meaning.models import CLS, TABLE, model, modules, network, released_checksum, vector, write
from tests.stores.site import command, in_order

POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
BOTH_PROMPTS = {"query": "query ", "document": "", "passage": "passage "}
DENSE = {"modules.json": modules("Transformer", "Pooling", "Dense"), POOLING: {}}
EXTERNAL = {"onnx/model.onnx": network(location="w.bin"), "onnx/w.bin": TABLE.tobytes()}


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "bike bread"),
        ({"modules.json": modules("Transformer", "Pooling", "Normalize"), POOLING: {}}, "bike bread"),
        ({POOLING: {"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}}, "bike bread"),
        ({POOLING: {"pooling_mode": "mean", "include_prompt": False}}, "bike bread"),
        ({PROMPTS: {"prompts": {"query": "query "}, "default_prompt_name": None}}, "bike bread"),
        (CLS, "bike"),
        ({POOLING: {"pooling_mode": ["cls"]}}, "bike"),
        ({"modules.json": modules("Pooling"), "0_Pooling/config.json": {"pooling_mode": "cls"}}, "bike"),
        ({PROMPTS: {"prompts": BOTH_PROMPTS}}, "passage bike bread"),
        ({PROMPTS: {"prompts": BOTH_PROMPTS, "default_prompt_name": "query"}}, "query bike bread"),
    ],
)
def test_the_configuration_is_followed_and_changes_the_checksum_only_with_the_vectors(tmp_path, files, words):
    encoder = Encoder.named(write(tmp_path, model(files)))
    found, without_letters = encoder.encode(["bike bread", "1984"])
    assert found == pytest.approx(vector(*words.split()))
    assert not without_letters.any()
    assert (encoder.id.checksum == released_checksum(model())) == (words == "bike bread")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (DENSE, "asks for a Dense module, which is not supported"),
        ({POOLING: {"pooling_mode_lasttoken": True}}, "asks for pooling by pooling_mode_lasttoken,"),
        ({POOLING: {"pooling_mode": ["cls", "mean"]}}, "asks for pooling by cls and mean,"),
        ({POOLING: {"include_prompt": False}, PROMPTS: {"prompts": BOTH_PROMPTS}}, "leaves out the prompt"),
        ({"modules.json": modules("Transformer", "Pooling")}, f"it has no {POOLING}"),
        ({POOLING: b"<html>"}, f"its {POOLING} is not JSON"),
        ({"onnx/model.onnx": network(location="w.bin")}, "it has no onnx/w.bin"),
        ({"onnx/model.onnx": network(location="../../w.bin")}, "outside its folder"),
    ],
)
def test_a_model_that_cannot_be_followed_is_refused(tmp_path, files, message):
    with pytest.raises(EncoderError, match=re.escape(message)):
        Encoder.named(write(tmp_path, model(files)))


@pytest.mark.parametrize("location", ["model.onnx_data", "weights/é" + "w" * 200])
def test_external_weights_are_in_the_checksum(tmp_path, restart, location):
    files = model({"onnx/model.onnx": network(location=location), f"onnx/{location}": TABLE.tobytes()})
    encoder = Encoder.named(write(tmp_path, files))
    assert encoder.encode(["bread"])[0] == pytest.approx(TABLE[0])
    (tmp_path / "onnx" / location).write_bytes(TABLE[::-1].tobytes())
    restart()
    with pytest.raises(EncoderError, match="with other files"):
        encoder.load()
    assert Encoder.named(str(tmp_path)).encode(["bread"])[0] == pytest.approx(TABLE[-1])


def test_weights_may_be_a_link_to_another_folder_as_in_the_hubs_cache(tmp_path):
    folder = write(tmp_path / "model", model(EXTERNAL))
    link = tmp_path / "model/onnx/w.bin"
    link.symlink_to(link.rename(tmp_path / "blob"))
    assert Encoder.named(folder).encode(["bike"])[0] == pytest.approx(vector("bike"))


@pytest.mark.parametrize(
    ("files", "words"),
    [(CLS, "bike"), (EXTERNAL, "bike bread"), (DENSE, None)],
    ids=["cls", "weights", "dense"],
)
def test_a_released_store_whose_model_is_read_differently_keeps_its_posts_and_is_reindexed(
    store, namespace, tmp_path, monkeypatch, restart, files, words
):
    folder = write(tmp_path / "model", model(files))
    posts = [Post("bob", str(time), ["food"], "bike bread", time=time) for time in (1, 2, 3)]
    with monkeypatch.context() as released, Recommender(store, namespace=namespace) as rec:
        released.setattr(model_files, "read_usage", lambda _: Usage())
        released.setattr(model_files, "_external_weights", lambda _: ())
        rec.add(posts)
        rec.reindex(encoder=folder)
        assert Encoder.named(folder).id.checksum == released_checksum(model(files))
    restart()

    with Recommender(store, namespace=namespace, settings={"encoder": folder}) as rec:
        advice = re.escape(f"run `tagrec-es reindex --encoder {folder if words else 'NAME'}`")
        with pytest.raises(EncoderError, match=advice):
            rec.suggest_tags(title="bread")
        with pytest.raises(EncoderError, match=advice):
            rec.add([later := Post("bob", "4", ["food"], "bike bread", "bike bread", time=4)])
        assert rec.remove("bob", "1") == 1

    chosen = folder if words else write(tmp_path / "other", model())
    done = command("reindex", "--encoder", chosen, "--store", store, "--namespace", namespace)
    assert done.exit_code == 0, done.output
    with Recommender(store, namespace=namespace) as rec:
        kept = [*posts[1:], later]
        assert in_order(rec.posts()) == kept
        for found in matrix(vectors(rec, kept)):
            assert found == pytest.approx(vector(*(words or "bike bread").split()))
        assert rec.status().problems == ()
        assert rec.suggest_tags(title="bike bread")[0].tag == "food"
