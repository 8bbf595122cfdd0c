"""TLS, users and roles for Elasticsearch, all from files."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import bcrypt
import trustme
import yaml

from .api import Api
from .node import LOOPBACK


class User(NamedTuple):
    name: str
    password: str
    roles: Sequence[str]


class Security:
    """Passwords and, unless `tls` is false, a new CA. The superuser `admin` is always there.

    `roles` maps each name to its definition, as in Elasticsearch's roles.yml.
    """

    admin = User("admin", "admin-password", ["superuser"])

    def __init__(
        self, *, users: Sequence[User] = (), roles: Mapping[str, Any] | None = None, tls: bool = True
    ) -> None:
        self.users = [self.admin, *users]
        self.roles = dict(roles or {})
        self._ca = trustme.CA() if tls else None

    def api(self, port: int, config: Path) -> Api:
        """The superuser's way into the node that has this port and configuration folder."""
        auth = (self.admin.name, self.admin.password)
        if self._ca:
            return Api(f"https://{LOOPBACK}:{port}", auth, config / "ca.pem")
        return Api(f"http://{LOOPBACK}:{port}", auth)

    def install(self, config: Path) -> dict[str, Any]:
        """Write a node's files, and return the settings that switch them on."""
        self._write_users(config)
        settings: dict[str, Any] = {"xpack.security.enabled": True}
        if self._ca:
            certificate = self._ca.issue_cert(LOOPBACK, "localhost")
            self._ca.cert_pem.write_to_path(config / "ca.pem")
            certificate.cert_chain_pems[0].write_to_path(config / "node.pem")
            certificate.private_key_pem.write_to_path(config / "node.key")
            ssl = {
                "enabled": True,
                "key": "node.key",
                "certificate": "node.pem",
                "certificate_authorities": "ca.pem",
            }
            settings |= {"xpack.security.http.ssl": ssl, "xpack.security.transport.ssl": dict(ssl)}
        return settings

    def _write_users(self, config: Path) -> None:
        hashes, members = [], defaultdict(list)
        for user in self.users:
            hashed = bcrypt.hashpw(user.password.encode(), bcrypt.gensalt(rounds=4, prefix=b"2a"))
            hashes.append(f"{user.name}:{hashed.decode()}")
            for role in user.roles:
                members[role].append(user.name)
        memberships = [f"{role}:{','.join(names)}" for role, names in members.items()]
        (config / "users").write_text("\n".join(hashes))
        (config / "users_roles").write_text("\n".join(memberships))
        # Elasticsearch parses each role alone, so no YAML alias may lead from one to another.
        (config / "roles.yml").write_text(
            "".join(yaml.safe_dump(dict([role])) for role in self.roles.items())
        )
