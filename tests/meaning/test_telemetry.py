"""Nothing leaves the machine but the requests for a model's files."""

import os

import pytest

from tagrec_es.meaning.encoder import Encoder

# The hook stops the import if the variable is not set, so that even a failing test reports to nobody.
PROGRAM = """
import os, sys
import huggingface_hub.constants

def guard(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime" and os.getenv("ORT_DISABLE_TELEMETRY") != "1":
        sys.exit("onnxruntime would start its telemetry")

sys.addaudithook(guard)
from tagrec_es.meaning.encoder import Encoder

encoder = Encoder.named("some/model")
if os.fork():
    print(os.wait()[1])
else:
    print(*encoder.encode(["bread", "bike"]).argmax(axis=1))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the system cannot fork")
def test_no_telemetry_starts_and_a_forked_child_encodes_and_exits(hub, run_program):
    printed, files_at_home = run_program(PROGRAM)
    assert printed == ["0", "1", "0"]
    assert files_at_home == []  # onnxruntime's telemetry keeps a device id and a queue of events there.
    assert {path.partition("/resolve/")[0] for path in hub.requests} == {"/some/model"}


def test_a_program_that_imported_onnxruntime_first_is_warned(hub, restart, monkeypatch, caplog):
    Encoder.named("some/model")
    assert "telemetry" not in caplog.text
    restart()
    calls = []
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    monkeypatch.setattr("onnxruntime.disable_telemetry_events", lambda: calls.append("off"))
    Encoder.named("some/model")
    assert calls == ["off"]
    assert "set ORT_DISABLE_TELEMETRY=1 before the program starts" in caplog.text
