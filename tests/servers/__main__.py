"""`python -m tests.servers elasticsearch|opensearch`: a throwaway server in the foreground."""

import signal
import time
from contextlib import suppress

import click

from . import ElasticsearchNode, OpenSearchNode, UnavailableError

SERVERS = {"elasticsearch": ElasticsearchNode, "opensearch": OpenSearchNode}


@click.command()
@click.argument("server", type=click.Choice(list(SERVERS)))
@click.option("--port", type=click.IntRange(1, 65535), help="HTTP port on loopback.  [default: a free one]")
@click.option("--heap", default="512m", show_default=True, help="JVM heap size.")
def main(server: str, port: int | None, heap: str) -> None:
    """Run a server and print its URL. Ctrl-C stops it and deletes its data."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), SERVERS[server](port=port, heap=heap) as node:
            click.echo(node.url)
            click.echo(f"Logging to {node.log_file}. Ctrl-C stops the server.", err=True)
            while node.running:
                time.sleep(1)
            raise RuntimeError(f"the server exited\n{node.log_tail()}")
    except (UnavailableError, RuntimeError, TimeoutError) as error:
        raise click.ClickException("\n".join([str(error), *getattr(error, "__notes__", [])])) from error


if __name__ == "__main__":
    main()
