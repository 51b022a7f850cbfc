"""python -m sample.screenshot docs/front-page.png, or docs/desk.png --desk

It serves the sample's articles as an RSS feed, and follows that by the README's two commands. It then opens a
few articles on sport in Chromium. For the desk, the default writer heads a few articles, and one is approved.
"""

import argparse
import re
import shutil
import subprocess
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
from playwright.sync_api import Page, sync_playwright

from perducer_core.datasets.load import read_corpus
from perducer_core.graph.documents import Document, by_id

SAMPLE = Path(__file__).parents[1] / "data/raw/sample"
OPENED, HEADED = 6, 6  # articles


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


def main(picture: str, *, desk: bool) -> None:
    documents = list(by_id(read_corpus(SAMPLE).documents).values())
    documents = documents[:: len(documents) // HEADED][:HEADED] if desk else documents
    with tempfile.TemporaryDirectory() as folder, news_site(documents) as rss:

        def printed(*arguments: str) -> str:
            return subprocess.check_output(["perducer", *arguments], cwd=folder, text=True).strip()

        command = ["perducer", "serve", "--follow", rss, "--port", "0", *["--summarizer", "smollm3"] * desk]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                (address,) = re.findall(r"at (http://[\d.:]+)", server.stdout.readline())
                link = printed("link", "ann", "--address", address).split()[1]
                _wait(address, printed("token"), len(documents))
                with sync_playwright() as driver:
                    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
                    page = browser.new_page(viewport={"width": 1150, "height": 980 if desk else 880})
                    page.goto(link)
                    if desk:
                        _decide(page, address, printed("token", "--editor"))
                    else:
                        _read(page, link, {each.title for each in documents if each.category == "sports"})
                    page.screenshot(path=picture)
            finally:
                server.terminate()


def _wait(address: str, token: str, count: int) -> None:
    with httpx2.Client(base_url=address, headers={"Authorization": f"Bearer {token}"}, timeout=60) as client:
        pages = [f"/articles?limit=100&page={page + 1}" for page in range(count // 100 + 1)]
        while (ready := sum(x["ready"] for page in pages for x in client.get(page).json())) < count:
            print(f"{ready} of {count} articles are ready", end="\r", flush=True)
            time.sleep(2)


def _read(page: Page, link: str, wanted: set[str]) -> None:
    for _ in range(OPENED):
        next(each for each in page.locator("h2 a").all() if each.inner_text() in wanted).click()
        page.goto(link)


def _decide(page: Page, address: str, token: str) -> None:
    page.goto(address)
    page.get_by_label("Your name").fill("Editor")
    page.get_by_label("token").fill(token)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Approve").nth(1).click()
    page.get_by_role("button", name="Undo").wait_for()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    parser.add_argument("--desk", action="store_true")
    main(**vars(parser.parse_args()))
