"""Downloads a model's files from the Hugging Face hub into the hub's own cache."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tagrec_es.concurrency.forks import loading

TOKENIZER = "tokenizer.json"
"""The file that every model has."""
_TIMEOUT_SECONDS = 3
"""A hub that does not answer holds up a call for this long, unless HF_HUB_ETAG_TIMEOUT says otherwise."""


class HubError(OSError):
    """The hub did not give a file."""


class _NotFoundError(HubError):
    """The hub answered that it has no such file."""


def snapshot(name: str, commit: str | None) -> Path:
    """Return the cache's folder for a commit of a model. It has the commit's name, and holds the tokenizer.

    Without a `commit`, the hub's latest is taken, or the cache's latest if the hub fails.
    """
    with loading:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        from huggingface_hub import constants, get_session, try_to_load_from_cache

        constants.HF_HUB_DISABLE_TELEMETRY = True  # An earlier import has already read the variable.
        get_session()  # The client is made under a lock that a forked child could not take.

    cached = try_to_load_from_cache(name, TOKENIZER, revision=commit)
    if not isinstance(cached, str):
        return _download(name, commit, TOKENIZER).parent
    if not commit:
        with suppress(HubError):
            return _download(name, None, TOKENIZER).parent
    return Path(cached).parent


def fetch(name: str, folder: Path, file: str) -> None:
    """Bring a file into the folder of a `snapshot`, if the model has it. The cache keeps either answer."""
    # The client's own record of absent files, `.no_exist`, stays empty behind a mirror.
    absent = folder.parents[1] / ".absent" / folder.name / file
    if (folder / file).is_file() or absent.is_file():
        return
    try:
        _download(name, folder.name, file)
    except _NotFoundError:
        _check(name, folder.name, TOKENIZER)  # A broken proxy answers 404 for every file.
        with suppress(OSError):  # The cache may be read-only.
            absent.parent.mkdir(parents=True, exist_ok=True)
            absent.touch()


def _download(name: str, commit: str | None, file: str) -> Path:
    from huggingface_hub import hf_hub_download

    _check(name, commit, file)
    with _as_hub_error(file, for_404=HubError):
        return Path(hf_hub_download(name, file, revision=commit))


def _check(name: str, commit: str | None, file: str) -> None:
    """Ask once whether the hub has a file. A download would try for 23 seconds, and then hide the cause."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    timeout = float(os.environ.get("HF_HUB_ETAG_TIMEOUT") or _TIMEOUT_SECONDS)
    with _as_hub_error(file, for_404=_NotFoundError):
        get_hf_file_metadata(hf_hub_url(name, file, revision=commit), timeout=timeout)


@contextmanager
def _as_hub_error(file: str, for_404: type[HubError]) -> Iterator[None]:
    from huggingface_hub import constants, errors

    try:
        yield
    except Exception as error:  # The client's versions raise the errors of different HTTP libraries.
        is_404 = isinstance(error, errors.HfHubHTTPError) and error.response.status_code == 404
        raise (for_404 if is_404 else HubError)(
            f"the request for {file} to the model hub at {constants.ENDPOINT} failed "
            f"with {type(error).__name__}: {error}"
        ) from error
