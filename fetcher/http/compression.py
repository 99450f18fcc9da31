"""A body as it was before compression, a piece at a time so that the reader can stop at a limit."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

from urllib3 import HTTPResponse
from urllib3.exceptions import DecodeError
from urllib3.response import GzipDecoder, GzipDecoderState, MultiDecoder

ACCEPTED = "gzip, deflate, br, zstd"
CHUNK = 128 * 1024


class Truncated(ValueError):
    """The compressed data stops before its end."""


def chunks_of(response: HTTPResponse, must_be_whole: bool = True) -> Iterator[bytes]:
    """urllib3 takes most truncated streams for whole ones, so its decoder is asked at the end."""
    is_empty = response.length_remaining == 0
    try:
        yield from response.stream(CHUNK, decode_content=True)
    except DecodeError as error:
        if "incomplete" not in str(error):
            raise
    if must_be_whole and not is_empty and not _has_ended(response._decoder):
        raise Truncated


def is_gzip_file(body: bytes) -> bool:
    return body.startswith(b"\x1f\x8b\x08")


def chunks_of_gzip_file(body: bytes) -> Iterator[bytes]:
    headers = {"Content-Encoding": "gzip"}
    return chunks_of(HTTPResponse(BytesIO(body), headers, preload_content=False))


def unzipped(body: bytes, limit: int) -> bytes:
    """A gzip file's content, as far as the first chunk past the limit. Raises `ValueError`."""
    content = bytearray()
    try:
        for chunk in chunks_of_gzip_file(body):
            content += chunk
            if len(content) > limit:
                break
    except DecodeError:
        raise ValueError("not gzip") from None
    return bytes(content)


def _has_ended(decoder: Any) -> bool:
    if decoder is None:
        return True
    if isinstance(decoder, MultiDecoder):
        return all(map(_has_ended, decoder._decoders))
    if isinstance(decoder, GzipDecoder) and decoder._state != GzipDecoderState.FIRST_MEMBER:
        return True  # what follows a whole member is often a stray line break
    stream = decoder._obj
    return bool(stream.is_finished() if hasattr(stream, "is_finished") else stream.eof)
