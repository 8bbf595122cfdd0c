"""Fetch each server once, into a cache outside the checkout."""

import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

ELASTICSEARCH_VERSION = "8.19.21"
ELASTICSEARCH_SHA256 = "215d5f3dbf0609a149f6218a9e47b6ae2df34ebbff3c5754e35f15a5e5393c8a"
OPENSEARCH_VERSION = "3.5.0"


class UnavailableError(Exception):
    """This server cannot be had here; the message says why."""


def elasticsearch_home() -> Path:
    """Elastic's small build of the real server, fetched with Maven."""
    name = f"elasticsearch-{ELASTICSEARCH_VERSION}"

    def install(folder: Path) -> None:
        artifact = f"org.elasticsearch.distribution.integ-test-zip:elasticsearch:{ELASTICSEARCH_VERSION}:zip"
        _run("mvn", "-B", "-q", "dependency:copy", f"-Dartifact={artifact}", f"-DoutputDirectory={folder}")
        archive = folder / f"{name}.zip"
        digest = hashlib.sha256(archive.read_bytes()).hexdigest()
        if digest != ELASTICSEARCH_SHA256:
            raise RuntimeError(f"{archive} has SHA-256 {digest}, not {ELASTICSEARCH_SHA256}")
        shutil.unpack_archive(archive, folder)
        archive.unlink()
        for path in (folder, *folder.rglob("*")):  # Unpacking drops the modes.
            path.chmod(0o755 if path.is_dir() or path.parent.name == "bin" else 0o644)

    return _cached(name, install) / name


def opensearch_prefix() -> Path:
    """A conda environment with OpenSearch and its JDK."""
    version = os.environ.get("TAGREC_TEST_OPENSEARCH_VERSION") or OPENSEARCH_VERSION

    def install(folder: Path) -> None:
        package = f"opensearch={version}"
        jdk = ["openjdk=21"] if version.startswith("2.") else []  # It needs the security manager.
        _run("micromamba", "create", "-y", "-q", "-p", str(folder), "-c", "conda-forge", package, *jdk)

    return _cached(f"opensearch-{version}", install)


def java_home() -> str:
    """The JDK for Elasticsearch, whose small build brings none."""
    if home := os.environ.get("ES_JAVA_HOME"):
        return home
    properties = dict(re.findall(r"(\S+) = (.*)", _run("java", "-XshowSettings:properties", "-version")))
    if float(properties["java.specification.version"]) < 17:
        raise UnavailableError(f"Java {properties['java.version']} is older than 17: set ES_JAVA_HOME")
    return properties["java.home"]


def _cache() -> Path:
    # Not under the home folder: root's is closed to `nobody`, who runs root's servers.
    cache = Path(os.environ.get("TAGREC_TEST_CACHE") or f"/var/tmp/tagrec-es-{os.geteuid()}").absolute()
    cache.mkdir(mode=0o755, parents=True, exist_ok=True)
    if cache.lstat().st_uid != os.geteuid():
        raise UnavailableError(f"{cache} belongs to another user: set TAGREC_TEST_CACHE")
    cache.chmod(0o755)
    return cache


def _cached(name: str, install: Callable[[Path], None]) -> Path:
    folder = _cache() / name
    complete = folder / ".complete"
    with FileLock(f"{folder}.lock"):
        if not complete.exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            complete.touch()
    return folder


def _run(program: str, *arguments: str) -> str:
    if not shutil.which(program):
        raise UnavailableError(f"{program} is not installed")
    done = subprocess.run([program, *arguments], cwd=_cache(), umask=0o022, capture_output=True, text=True)
    output = done.stdout + done.stderr
    if done.returncode:
        raise UnavailableError(f"{program} failed: {output[-1000:].strip()}")
    return output
