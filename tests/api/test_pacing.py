import socket
from contextlib import closing

import pytest

from api.pacing import PacedSocket, Patience

POST = b"POST / HTTP/1.1\r\nHost: a\r\n"


@pytest.mark.parametrize(
    ("start", "bytes_a_second", "seconds"),
    [(0, 0, 30), (0, 1, 31), (10**9, 1, 31), (0, 2048, 59), (0, 4096, None)],
    ids=["silence", "trickle", "fast start", "half the pace", "honest"],
)
def test_only_an_honest_pace_keeps_a_transfer_going(start, bytes_a_second, seconds):
    patience = Patience()
    patience.note_bytes(start)

    def runs_out():
        patience.note_wait(1)
        is_over = patience.seconds <= 0
        patience.note_bytes(bytes_a_second)
        return is_over

    assert next((second for second in range(1, 3600) if runs_out()), None) == seconds


@pytest.mark.parametrize(
    ("sent", "gets_a_thread"),
    [
        (POST, False),
        (POST + b"\r\n", True),
        (POST + b"content-LENGTH: 3\r\n\r\nab", False),
        (POST + b"Content-Length: 3\r\n\r\nabc", True),
        (POST + b"Content-Length: 3\r\nExpect: 100-continue\r\n\r\n", True),
        (POST + b"Content-Length: 70000\r\n\r\n", True),
        (POST + b"Transfer-Encoding: chunked\r\n\r\n", True),
        (POST + b"X: " + b"a" * 2**16, True),
    ],
    ids=lambda value: str(value)[28:70],
)
def test_a_request_gets_a_thread_once_all_that_is_small_has_come(sent, gets_a_thread):
    ours, theirs = socket.socketpair()
    with theirs, closing(PacedSocket(ours)) as paced:
        paced.begin_request(sent[:-1])
        theirs.sendall(sent[-1:])
        assert paced.gather()
        assert (paced.has_request, paced.recv(8192)) == (gets_a_thread, sent)
        with pytest.raises(ConnectionResetError):  # nobody has allowed it to wait
            paced.recv(1)
