"""Fetching a feed or a page, within limits, and only from the hosts that the operator names."""

import asyncio
import logging
import time
from collections.abc import Collection, Sequence
from contextlib import aclosing, suppress
from email.utils import parsedate_to_datetime
from functools import cache

import httpx2
from trafilatura.utils import decode_file

from perducer_core import __version__
from perducer_core.core.errors import PerDucerError
from perducer_core.serving.feed.articles import DAY

logging.getLogger("httpx2").setLevel(logging.WARNING)  # It would log whole addresses.

MAX_BYTES = 10_000_000  # unpacked
SECONDS = 20.0  # with its redirects
_REDIRECTS = 5
_tls = cache(httpx2.create_ssl_context)


class _Unfetched(PerDucerError):
    def __init__(self, message: str, *, until: float = 0) -> None:
        super().__init__(message)
        self.until = until  # from Retry-After


async def fetch(
    url: httpx2.URL, hosts: Collection[str], conditions: dict[bytes, bytes], *, only: str = ""
) -> tuple[httpx2.Response, bytes]:
    """The body is empty if its type lacks `only`. This is asynchronous so that one deadline covers it all."""
    client = httpx2.AsyncClient(
        headers={"User-Agent": f"PerDucer/{__version__}"}, verify=_tls(), timeout=None
    )
    try:
        async with asyncio.timeout(SECONDS), client:
            request = client.build_request("GET", url, headers=conditions)
            for _ in range(_REDIRECTS + 1):
                if (host := host_of(request.url)) not in hosts:
                    raise _Unfetched(
                        f"It redirects to {host:.300}. To allow that, give --allow-host {host:.300}."
                    )
                async with aclosing(await client.send(request, stream=True)) as response:
                    if not response.next_request:
                        return response, await _content(response, only)
                    request = response.next_request
            raise _Unfetched(f"It redirects over {_REDIRECTS} times. Check the address.")
    except TimeoutError:
        raise _Unfetched(f"It took over {SECONDS:g} seconds. Check that the site is up.") from None
    except httpx2.ConnectError as error:
        raise _Unfetched(
            f"It cannot be reached ({error}). Check the address, and that the site is up."
        ) from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, OverflowError, ValueError) as error:
        raise _Unfetched(
            f"Its answer was broken ({type(error).__name__}). Check that the site is up."
        ) from None


async def _content(response: httpx2.Response, only: str) -> bytes:
    if (status := response.status_code) not in (200, 304):
        until, after = 0.0, response.headers.get("Retry-After", "")
        with suppress(ValueError, OverflowError):
            until = (
                time.time() + int(after) if after.isdecimal() else parsedate_to_datetime(after).timestamp()
            )
        fix = (
            "It is asked again later."
            if status == 429 or status >= 500
            else "Check the address and any password."
        )
        said = f"{status} {httpx2.codes.get_reason_phrase(status)}".strip()
        raise _Unfetched(f"The site answers {said}. {fix}", until=min(until, time.time() + DAY))
    data = bytearray()
    if only in response.headers.get("Content-Type", "").lower():
        async for chunk in response.aiter_bytes():
            data += chunk
            if len(data) > MAX_BYTES:
                raise _Unfetched(f"It is over {MAX_BYTES / 1e6:g} MB. Ask its publisher for a shorter one.")
    return bytes(data)


def decoded(page: bytes, charset: str | None) -> str:
    """The header's charset is put where the decoder looks for one, ahead of the page's own."""
    declared = f'<meta charset="{charset}">' if charset else ""
    return decode_file(declared.encode() + page, MAX_BYTES).removeprefix(declared)


def host_of(url: httpx2.URL) -> str:
    host = url.netloc.decode()
    return host.rpartition(":")[0] if url.port in (80, 443) else host


def link_host(address: str | None) -> str | None:
    with suppress(httpx2.InvalidURL, ValueError):
        url = httpx2.URL(address or "")
        if url.scheme in ("http", "https") and url.host and (url.port or 0) in range(2**16):
            return host_of(url)
    return None


def check_addresses(urls: Sequence[str], hosts: Sequence[str]) -> None:
    """A faulty one is named by its place, since it may hold a secret."""
    for place, url in enumerate(urls, 1):
        if not link_host(url) or "%" in httpx2.URL(url).host:
            raise PerDucerError(
                f"--follow number {place} is not a web address. Give one like https://example.org/feed.xml, "
                "with any / ? or # in its password percent-encoded."
            )
    for place, host in enumerate(hosts, 1):
        if not link_host(f"http://{host}") or set(host) & set("/@?#*, "):
            raise PerDucerError(
                f"--allow-host number {place} is not a host. Give one like example.org or example.org:8080."
            )
