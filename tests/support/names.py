"""Host names for servers on loopback."""

import socket


def point(monkeypatch, addresses_of):
    """Resolve names by `addresses_of(name)`. No look-up reaches the system's resolver."""
    real = socket.getaddrinfo

    def getaddrinfo(host, port, family=0, type=0, proto=0, flags=0):
        if host.replace(".", "").isdigit():
            return real(host, port, family, type, proto, flags)
        if flags & socket.AI_NUMERICHOST or not (addresses := addresses_of(host)):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (one, port)) for one in addresses]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
