"""A model is downloaded once, and a hub that fails is never taken for a model that lacks a file."""

import shutil

import pytest

from tagrec_es import EncoderError
from tagrec_es.meaning.encoder import Encoder
from tagrec_es.schema.analysis import EncoderId
from tests.meaning.models import CLS, TABLE, model, network, released_checksum, vector, write

NAME = "some/model"
QUANTIZED = "onnx/model_quantized.onnx"


def released_encoder(hub, tmp_path):
    """Fill the cache as version 0.1.0 did, and return the encoder that its store recorded."""
    files = {name: hub.files[name] for name in ("tokenizer.json", "onnx/model.onnx")}
    write(tmp_path / "cache/models--some--model/snapshots" / hub.commit, files)
    write(tmp_path / "cache/models--some--model/refs", {"main": hub.commit.encode()})
    return Encoder(EncoderId(NAME, hub.commit, "onnx/model.onnx", released_checksum(files)))


def test_a_closed_port_is_named_and_the_next_call_recovers(hub):
    hub.stop()
    with pytest.raises(EncoderError, match=f"model hub at {hub.url} failed with ConnectError: .*refused"):
        Encoder.named(NAME)
    hub.start()
    assert Encoder.named(NAME).id == EncoderId(
        NAME, hub.commit, "onnx/model.onnx", released_checksum(model())
    )


@pytest.mark.parametrize(("fault", "cause"), [(503, "503"), (429, "429"), ("silence", "ReadTimeout")])
@pytest.mark.parametrize("failing", ["tokenizer.json", "1_Pooling/config.json", QUANTIZED])
def test_a_failed_request_is_not_repeated_nor_taken_for_a_missing_file(
    hub, monkeypatch, failing, fault, cause
):
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "1")
    hub.files = model({**CLS, QUANTIZED: network(TABLE[::-1])})
    hub.fault = lambda file: fault if file == failing else None
    with pytest.raises(EncoderError, match=f"request for {failing} to the model hub .*{cause}"):
        Encoder.named(NAME)
    assert sum(path.endswith(failing) for path in hub.requests) == 1
    hub.fault = lambda file: None
    assert Encoder.named(NAME).encode(["bread bike"])[0] == pytest.approx(TABLE[-1])


def test_a_file_that_the_hub_has_and_then_does_not_deliver_is_not_taken_for_missing(hub):
    hub.files, statuses = model(CLS), [404, 200, 200]
    hub.fault = lambda file: statuses.pop() if file in CLS and statuses else None
    with pytest.raises(EncoderError, match=r"request for 1_Pooling/config\.json .*404"):
        Encoder.named(NAME)
    assert Encoder.named(NAME).encode(["bike bread"])[0] == pytest.approx(vector("bike"))


def test_the_cache_serves_old_and_new_stores_without_the_hub(hub, restart):
    hub.files = model(CLS)
    encoder = Encoder.named(NAME)
    restart()
    hub.requests.clear()
    assert encoder.encode(["bike bread"])[0] == pytest.approx(vector("bike"))
    assert hub.requests == []
    restart()
    hub.stop()
    assert Encoder.named(NAME) == encoder


def test_a_new_store_takes_the_latest_commit_and_an_old_one_keeps_its_own(hub, restart):
    old = Encoder.named(NAME)
    restart()
    hub.files, hub.commit = model(CLS), "b" * 40
    assert Encoder.named(NAME).encode(["bike bread"])[0] == pytest.approx(vector("bike"))
    assert old.encode(["bike bread"])[0] == pytest.approx(vector("bike", "bread"))


@pytest.mark.parametrize("status", [404, 503])
def test_a_released_store_works_from_its_cache_until_the_hub_shows_its_configuration(
    hub, tmp_path, restart, status
):
    hub.files, hub.fault = model(CLS), lambda file: status
    encoder = released_encoder(hub, tmp_path)
    assert encoder.encode(["bike bread"])[0] == pytest.approx(vector("bike", "bread"))
    with pytest.raises(EncoderError, match=f"model hub .*{status}"):
        Encoder.named(NAME)
    restart()
    hub.fault = lambda file: None
    with pytest.raises(EncoderError, match=f"run `tagrec-es reindex --encoder {NAME}`"):
        encoder.load()


@pytest.mark.parametrize("lost", ["1_Pooling", "onnx"])
def test_a_cache_that_lacks_a_file_of_the_store_reports_the_hub(hub, tmp_path, restart, lost):
    hub.files = model(CLS)
    encoder = Encoder.named(NAME)
    restart()
    shutil.rmtree(tmp_path / "cache/models--some--model/snapshots" / hub.commit / lost)
    hub.stop()
    with pytest.raises(EncoderError, match=f"request for {lost}/.*ConnectError"):
        encoder.load()


def test_external_weights_are_downloaded(hub):
    hub.files = model({"onnx/model.onnx": network(location="w.bin"), "onnx/w.bin": TABLE.tobytes()})
    assert Encoder.named(NAME).encode(["bike"])[0] == pytest.approx(vector("bike"))


def test_a_model_without_a_network_is_told_from_an_outage(hub):
    del hub.files["onnx/model.onnx"]
    with pytest.raises(EncoderError, match="no ONNX build"):
        Encoder.named(NAME)
