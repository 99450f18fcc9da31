"""A network between a browser and a server on loopback, which can be cut or made to hang."""

import select
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Relay:
    def __init__(self, server_url):
        self._server = ("127.0.0.1", urlsplit(server_url).port)
        self._sockets, self._port, self._hangs = [], 0, False
        self.mend()
        self.url = f"http://127.0.0.1:{self._port}"

    def cut(self):
        """End every connection, and refuse new ones."""
        while self._sockets:
            with suppress(OSError), self._sockets.pop(0) as one:
                one.shutdown(socket.SHUT_RDWR)

    def mend(self, *, hangs=False):
        """Listen again. A network that `hangs` takes connections, and passes nothing on."""
        self.cut()
        listener = socket.create_server(("127.0.0.1", self._port))
        self._sockets, self._port, self._hangs = [listener], listener.getsockname()[1], hangs
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                self._sockets.append(client := listener.accept()[0])
                if not self._hangs:
                    threading.Thread(target=self._pass_on, args=[client], daemon=True).start()

    def _pass_on(self, client):
        with suppress(OSError, ValueError), client, socket.create_connection(self._server) as far:
            while True:
                for ready in select.select([client, far], [], [], 0.2)[0]:
                    if not (data := ready.recv(65536)):
                        return
                    (far if ready is client else client).sendall(data)
