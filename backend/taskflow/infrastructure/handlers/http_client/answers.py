"""Reads what an endpoint answered, within bounds that it cannot stretch."""

import asyncio
import re
import time
import zlib
from datetime import UTC
from email.utils import parsedate_to_datetime

import httpx

from taskflow.domain.masking import Masker
from taskflow.domain.payloads import clean_text
from taskflow.infrastructure.handlers.http_client.connections import NETWORK_ERRORS
from taskflow.infrastructure.handlers.http_client.targets import Target

KEPT_BYTES = 4096
# Reading a body to its end saves the connection. Past this, a new one is cheaper.
_DRAINED_BYTES = 256 * 1024
# The status has decided the outcome, so a body that trickles must not run into the timeout.
_BODY_SECONDS = 1
_CUT = "[… cut]"
_CHARSET = re.compile(r"charset=\"?([\w-]+)", re.IGNORECASE)


async def read_start(response: httpx.Response) -> tuple[bytes, bool]:
    """The start of the body as it was sent, and whether that is all of it. Closes the response."""
    assert isinstance(response.stream, httpx.AsyncByteStream)
    start, size = b"", 0
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in response.stream:
                start += chunk[: KEPT_BYTES - len(start)]
                size += len(chunk)
                if size > _DRAINED_BYTES:
                    break
    except (TimeoutError, *NETWORK_ERRORS):
        return start, False
    finally:
        await response.stream.aclose()
    return start, size <= KEPT_BYTES


def excerpt(headers: httpx.Headers, start: bytes, is_whole: bool, target: Target) -> str | None:
    if start and headers.get("content-encoding", "identity").lower() != "identity":
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # Takes gzip and deflate alike.
        try:
            start = inflater.decompress(start, KEPT_BYTES)
        except zlib.error:
            return "[compressed in a way that cannot be read]"
        is_whole = inflater.eof
    text = _decoded(start, headers.get("content-type", ""))
    if is_whole:
        return clean_text(target.masker.mask(text)) or None
    # As a stream, so that a secret which the cut runs through is held back.
    return clean_text(Masker(target.hidden).feed(text.rstrip("\ufffd"))) + _CUT


def retry_after_ms(headers: httpx.Headers) -> float | None:
    """The retry policy caps it."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value) * 1000
    try:
        instant = parsedate_to_datetime(value)
    except (ValueError, OverflowError):
        return None
    seconds = instant.replace(tzinfo=instant.tzinfo or UTC).timestamp() - time.time()
    return max(seconds, 0) * 1000


def _decoded(body: bytes, content_type: str) -> str:
    named = _CHARSET.search(content_type)
    try:
        return body.decode(named[1] if named else "utf-8", "replace")
    except (LookupError, ValueError):
        return body.decode(errors="replace")
