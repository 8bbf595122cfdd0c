"""A proxy that keeps one address while the service behind it is replaced, as at a restart."""

import socket
import socketserver
import threading
from contextlib import suppress


class _Forwarding(socketserver.BaseRequestHandler):
    def handle(self):
        service = self.server.service
        if service.process.poll() is not None:
            return
        with suppress(OSError), socket.create_connection(("127.0.0.1", service.port)) as behind:
            threading.Thread(target=_copy, args=(self.request, behind), daemon=True).start()
            _copy(behind, self.request)


def _copy(source, target):
    with suppress(OSError):
        while data := source.recv(65_536):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


class Front(socketserver.ThreadingTCPServer):
    """Passes each new connection to `service`, and has that service's token."""

    daemon_threads = True
    request_queue_size = 64
    service = None

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Forwarding)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def token(self):
        return self.service.token
