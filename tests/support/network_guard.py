"""Fail any connection or name look-up that would leave this machine."""

import ipaddress
import socket
import sys


class LeftTheMachine(BaseException):
    """Not an Exception, so that no handler in the product can swallow it."""


refused = []


def is_loopback(host):
    if isinstance(host, bytes):
        host = host.decode()
    if host in (None, "", "localhost"):
        return True
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        try:  # the C library also reads 2130706433, 0x7f.1 and 0177.0.0.1
            address = ipaddress.ip_address(socket.inet_aton(host))
        except OSError:
            return False
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def audit(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if not is_loopback(host):
        refused.append(host)
        raise LeftTheMachine(f"{event} for {host!r}")


def install():
    sys.addaudithook(audit)
