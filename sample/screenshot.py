"""python -m sample.screenshot docs/front-page.png

It serves the sample's articles as an RSS feed, follows that by the README's two commands, and opens a few
articles on sport in Chromium.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from email.utils import formatdate
from functools import partial
from html import escape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import httpx2
from playwright.sync_api import sync_playwright

from perducer_core.datasets.load import read_corpus
from perducer_core.graph.documents import Document, by_id

SAMPLE = Path(__file__).parents[1] / "data/raw/sample"
OPENED = 6


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def news_site(documents: Sequence[Document]) -> Iterator[str]:
    """The address of an RSS feed on loopback, with an article every ten minutes. Each links to its page."""
    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server,
    ):
        items, site = [], f"http://localhost:{server.server_port}"
        for number, (title, body, _) in enumerate(documents):
            text = "".join(f"<p>{escape(each)}</p>" for each in body.split("\n\n"))
            page = f"<meta charset=utf-8><h1>{escape(title)}</h1>{text}"
            Path(folder, f"{number}.html").write_text(page, "utf-8")
            items.append(
                f"<item><title>{escape(title)}</title><link>{site}/{number}.html</link>"
                f"<pubDate>{formatdate(time.time() - 600 * (number + 1))}</pubDate>"
                f"<content:encoded>{escape(text)}</content:encoded></item>"
            )
        rss = '<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/">'
        feed = f"{rss}<channel><title>News</title>{''.join(items)}</channel></rss>"
        Path(folder, "rss.xml").write_text(feed, "utf-8")
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"{site}/rss.xml"
        finally:
            server.shutdown()


def main(picture: str) -> None:
    documents = list(by_id(read_corpus(SAMPLE).documents).values())
    with tempfile.TemporaryDirectory() as folder, news_site(documents) as rss:

        def printed(*arguments: str) -> str:
            return subprocess.check_output(["perducer", *arguments], cwd=folder, text=True).strip()

        command = ["perducer", "serve", "--follow", rss, "--port", "0"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                (address,) = re.findall(r"at (http://[\d.:]+)", server.stdout.readline())
                link = printed("link", "ann", "--address", address).split()[1]
                _wait(address, printed("token"), len(documents))
                _read(link, {each.title for each in documents if each.category == "sports"}, picture)
            finally:
                server.terminate()


def _wait(address: str, token: str, count: int) -> None:
    with httpx2.Client(base_url=address, headers={"Authorization": f"Bearer {token}"}, timeout=60) as client:
        pages = [f"/articles?limit=100&page={page + 1}" for page in range(count // 100 + 1)]
        while (ready := sum(x["ready"] for page in pages for x in client.get(page).json())) < count:
            print(f"{ready} of {count} articles are ready", end="\r", flush=True)
            time.sleep(2)


def _read(link: str, wanted: set[str], picture: str) -> None:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1150, "height": 880})
        for _ in range(OPENED):
            page.goto(link)
            next(each for each in page.locator("h2 a").all() if each.inner_text() in wanted).click()
        page.goto(link)
        page.screenshot(path=picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
