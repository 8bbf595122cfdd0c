"""A cluster's URLs and credentials. Secrets are taken out of the URLs here, so that no message shows one."""

from __future__ import annotations

import os
import re
import ssl
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit

from pydantic import SecretStr

from tagrec_es.checks import expanded
from tagrec_es.errors import InputError
from tagrec_es.settings import Settings

_PORTS = {"http": 80, "https": 443}
_BETWEEN_URLS = re.compile(r"\s*,\s*(?=\w+://)")  # Any other comma may be part of a password.


@dataclass(frozen=True)
class Address:
    """Where a cluster is, and how to log in to it."""

    urls: tuple[str, ...]
    """Each URL has a port, and none has a password."""
    headers: dict[str, str] = field(repr=False)
    ca_file: str | None

    @classmethod
    def of(cls, target: str | Sequence[str], settings: Settings) -> Address:
        """Parse one or more URLs. Credentials come from the settings, else the URL, else the environment."""
        listed = _BETWEEN_URLS.split(target) if isinstance(target, str) else target
        parts = [_parsed(url) for url in listed]
        if len({url.scheme for url in parts}) != 1:
            raise InputError("give one or more URLs of one cluster, all http or all https")
        logins = {(unquote(url.username), unquote(url.password or "")) for url in parts if url.username}
        if len(logins) > 1:
            raise InputError("the URLs of one cluster must not name different users or passwords")
        authorization = (
            _authorization(_plain(settings.api_key), settings.username, _plain(settings.password))
            or (logins and _authorization(None, *logins.pop()))
            or _authorization(*map(_environment, ("API_KEY", "USERNAME", "PASSWORD")))
        )
        secure = parts[0].scheme == "https"
        if settings.ca_file and not secure:
            raise InputError("ca_file is given, but the URL is not https")
        ca_file = settings.ca_file or _environment("CA_FILE")
        return cls(
            tuple(dict.fromkeys(map(_without_login, parts))),
            {"authorization": authorization} if authorization else {},
            _certificates(expanded(ca_file)) if ca_file and secure else None,
        )


def _parsed(url: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip())
        # An "@" further on means that a password's "/", "?" or "#" was taken for the end of the host.
        plain = "@" not in parts.path and not parts.query and not parts.fragment
        if parts.scheme in _PORTS and re.fullmatch(r"[\w.:-]+", parts.hostname or "") and plain:
            _ = parts.port
            return parts
    except ValueError:
        pass
    raise InputError(
        "a cluster's URL looks like http://localhost:9200 or https://user:password@search.example.org, "
        "with the password percent-encoded"
    )


def _without_login(parts: SplitResult) -> str:
    host = f"[{parts.hostname}]" if ":" in str(parts.hostname) else parts.hostname
    return f"{parts.scheme}://{host}:{parts.port or _PORTS[parts.scheme]}{parts.path.rstrip('/')}"


def _authorization(api_key: str | None, username: str | None, password: str | None) -> str | None:
    if api_key and (username or password):
        raise InputError("give an API key, or a username and a password, but not both")
    if api_key:
        api_key = api_key.strip()
        if not re.fullmatch(r"[!-~]+", api_key):
            raise InputError("an API key is the `encoded` value that the server gave, or id:key")
        return f"ApiKey {_base64(api_key) if ':' in api_key else api_key}"
    password = password or (_environment("PASSWORD") if username else None)
    if bool(username) != bool(password):
        raise InputError("a username needs a password, and a password needs a username")
    return f"Basic {_base64(f'{username}:{password}')}" if username else None


def _certificates(path: Path) -> str:
    try:
        ssl.create_default_context(cafile=path)
    except OSError as error:
        problem = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(f"cannot use the CA file {path}: {problem}") from None
    return str(path.absolute())


def _base64(text: str) -> str:
    return b64encode(text.encode(errors="surrogateescape")).decode()


def _environment(name: str) -> str | None:
    return os.environ.get(f"TAGREC_{name}")


def _plain(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None
