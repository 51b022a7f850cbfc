"""The manual's links, and its commands as a newcomer would type them."""

import os
import re
import signal
import socket
from contextlib import suppress
from shutil import which

import polars as pl
import pytest

from tests.processes import ROOT, finish, start

PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]

APPROVED_FEED = """until api localhost:8000/articles/ferry | grep -q '"ready":true'; do sleep 1; done
api localhost:8000/feed --json '{"user_id": "ann", "doc_ids": ["ferry"]}'"""


def blocks(page, language="sh"):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", path.read_text(), flags=re.S), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_page_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.is_file() and (not anchor or anchor in anchors(path)), f"{target}#{anchor}"


def test_every_page_that_the_code_names_exists():
    sources = [ROOT / "params.yaml", *ROOT.glob("perducer_core/**/*.py"), *ROOT.glob("stages/*.py")]
    named = {name for path in sources for name in re.findall(r"docs/[\w-]+\.md", path.read_text())}
    assert named and all((ROOT / name).is_file() for name in named)


@pytest.mark.models
@pytest.mark.release
@pytest.mark.skipif(not which("curl"), reason="curl is not on PATH")
def test_the_tutorial_and_then_the_dvc_recipes_run(tmp_path):
    """To be quick, the log is tiny, the summarizer is the extractive one, and seeding needs no T5."""
    news = pl.read_csv(ROOT / "data/raw/sample/news.tsv", separator="\t")[::8]
    texts = {"headline": "Headline", "text": pl.col("News body").str.head(250)}
    news = news.with_columns(pl.format("a{}", pl.len() - pl.row_index()).alias("News ID"))
    news.select(article_id="News ID", **texts).write_csv(tmp_path / "documents.csv")
    events = [
        (user, doc_id, "view" if (row + number) % 3 else "impression", f"2024-05-{row + 1:02}")
        for number, user in enumerate(["ann", "bob", "cy", "di", "ed", "flo"])
        for row, doc_id in enumerate(news["News ID"])
    ]
    pl.DataFrame(events, ["visitor", "article_id", "action", "time"], orient="row").write_csv(
        tmp_path / "events.csv"
    )
    (tmp_path / "entry").write_text(*blocks("docs/tutorial.md", "yaml"))
    make, *tutorial = blocks("docs/tutorial.md")
    paste = """sed -i.old -e '/^datasets:/r ../entry' -e 's/^summarizer: auto/summarizer: extractive/' \\
        -e 's/^seeding: promptrank/seeding: sbert/' params.yaml
    """
    script = [
        *[
            "set -e; trap 'jobs -p | xargs -r kill' EXIT; export no_proxy='*'",
            make,
            paste,
            *tutorial,
            APPROVED_FEED,
            "perducer abtest; kill $!; wait; git commit -qam Train",
        ],
        *[blocks("README.md")[2], *blocks("docs/experiments.md")],
    ]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    text = "\n".join(script).replace("perducer serve", "perducer serve --port 8000").replace("8000", port)
    (tmp_path / "typed.sh").write_text(text)
    process = start("bash typed.sh", tmp_path)
    try:
        printed = finish(process)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    for expected in (
        "Verdict: ",
        '"doc_id":"ferry","headline"',
        '"doc_id":"a2","headline"',
        '"arm":"personal"',
        '"status":"approved","headline":"Twelve ferry jobs to go"',
        "Too early to say",
        "clicks.auc",
        "files pushed",
    ):
        assert expected in printed
    assert re.search(r"^k +10 +15$", printed, re.M)
    assert all((tmp_path / "news" / name).is_file() for name in ("k.csv", "k.tex", "dvc_plots/index.html"))
