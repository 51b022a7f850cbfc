from collections import Counter
from pathlib import Path

from sample.simulate import INTERESTS, load_articles, simulate

SAMPLE = Path(__file__).parent.parent / "data/raw/sample"


def test_the_committed_sample_is_what_the_simulator_writes(tmp_path):
    simulate(tmp_path / "sample")
    written = {path.name: path.read_bytes() for path in (tmp_path / "sample").iterdir()}
    assert written == {path.name: path.read_bytes() for path in SAMPLE.glob("*.tsv")}


def test_every_article_has_three_to_five_distinct_angles():
    articles = load_articles()
    assert len({article.body for article in articles}) == len(articles) >= 120
    assert all(3 <= len(set(article.angles.values())) <= 5 for article in articles)
    assert Counter(interest for article in articles for interest in article.angles).keys() == set(INTERESTS)
