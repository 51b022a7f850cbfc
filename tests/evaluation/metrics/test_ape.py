import numpy as np
import polars as pl
import pytest
import torch
from scipy.linalg import sqrtm

from perducer_core.core.errors import PerDucerError
from perducer_core.evaluation.metrics.learned import ape as autoencoder
from perducer_core.evaluation.metrics.learned.ape import (
    END,
    PAD,
    START,
    Autoencoder,
    fit_autoencoder,
    fold_rows,
    frechet_distance,
)
from perducer_core.evaluation.metrics.quality import Quality

pytestmark = pytest.mark.slow

READERS_WORDS = [f"reader{number}" for number in range(10)]
EDITORS_WORDS = [f"editor{number}" for number in range(10)]
VECTORS = np.random.default_rng(0).normal(size=(20, 8)).astype(np.float32)


def texts(words, seed, count=60):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(words, rng.integers(3, 7))) for _ in range(count)]


def table(readers, references="", surrogate=False):
    columns = {"user_id": readers, "reference": references, "surrogate": surrogate}
    return pl.DataFrame({"query_id": range(len(readers)), **columns})


REFERENCES = texts(READERS_WORDS, 1)
QUERIES = table([f"u{number // 3:02}" for number in range(60)], REFERENCES)
DOCUMENTS = pl.DataFrame({"title": texts(EDITORS_WORDS, 2)})


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    changes = {"epochs": 2, "pass_size": None}
    monkeypatch.setattr(autoencoder, "TRAIN_CONFIG", autoencoder.TRAIN_CONFIG.model_copy(update=changes))


@pytest.fixture
def vectors(tmp_path):
    rows = zip(READERS_WORDS + EDITORS_WORDS, VECTORS, strict=True)
    path = tmp_path / "vectors.txt"
    path.write_text("".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in rows))
    return str(path)


@pytest.fixture
def quality(vectors):
    return Quality({"ape": vectors}, language="en")


def ape(quality, queries, documents, summaries):
    return quality.system_figures(queries, documents, {"ours": summaries})["ours"]


def test_the_distance_agrees_with_scipy():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(40, 5)) @ rng.normal(size=(5, 5)), rng.normal(1, 2, size=(30, 5))
    cov_a, cov_b = np.cov(a.T), np.cov(b.T)
    expected = np.sum((a.mean(0) - b.mean(0)) ** 2) + np.trace(cov_a + cov_b - 2 * sqrtm(cov_a @ cov_b).real)
    assert frechet_distance(a, b) == pytest.approx(expected)


def test_the_distance_by_hand_with_singular_covariances():
    # The means differ by (3, -3), and the variances, along one axis, are 2 and 8: 18 + (2 + 8 - 2 * 4).
    a, b = np.array([[-1, 0], [1, 0]]), np.array([[1, -3], [5, -3]])
    assert frechet_distance(a, b) == pytest.approx(20)
    assert frechet_distance(a, b, scalar_means=True) == pytest.approx(2)


def test_folds_cut_each_readers_queries_in_two_and_stay_level():
    queries = table(list("aaaabbbcdd"), surrogate=[False] * 9 + [True])
    assert fold_rows(queries) == [[0, 1, 4, 5, 8], [2, 3, 6, 7]]
    assert fold_rows(queries.reverse()) == [[9, 8, 5, 4, 1], [7, 6, 3, 2]]


def test_only_the_authors_features_read_the_padding():
    torch.manual_seed(0)
    network = Autoencoder(VECTORS).eval()
    short, long = [START, 5, END], [START, 6, 7, 8, 9, END]
    alone = network.features([short])[0]
    assert network.features([short, long])[0] == pytest.approx(alone, abs=1e-5)

    states = network.bottleneck(network.encoder(network.table[torch.tensor([[*short, PAD, PAD]])]))
    padded = network.features([short], pad_to=5)[0]
    assert padded == pytest.approx(states.mean(1)[0].detach().numpy(), abs=1e-5)
    assert padded != pytest.approx(alone, abs=1e-2)


def test_training_lowers_the_loss_keeps_the_vectors_and_is_stored(monkeypatch):
    tokens = [[START, *row, END] for row in np.random.default_rng(0).integers(4, 24, (30, 4)).tolist()]
    torch.manual_seed(3)
    before = Autoencoder(VECTORS).eval().loss(tokens)
    trained, updates = fit_autoencoder(VECTORS, tokens, seed=3)
    assert trained.loss(tokens) < before
    assert updates == 2
    assert np.array_equal(trained.table[4:], VECTORS)

    monkeypatch.setattr(Autoencoder, "loss", None)
    assert np.array_equal(
        fit_autoencoder(VECTORS, tokens, seed=3)[0].features(tokens), trained.features(tokens)
    )


def test_each_fold_is_read_by_an_autoencoder_that_never_saw_it(quality, monkeypatch):
    trained, read = {}, {}
    loss, features = Autoencoder.loss, Autoencoder.features

    def recording(method, record):
        def call(self, batch, **options):
            record.setdefault(self, set()).update(map(tuple, batch))
            return method(self, batch, **options)

        return call

    monkeypatch.setattr(Autoencoder, "loss", recording(loss, trained))
    monkeypatch.setattr(Autoencoder, "features", recording(features, read))
    distinct = [f"reader{number // 10} reader{number % 10}" for number in range(60)]
    ape(quality, QUERIES.with_columns(reference=pl.Series(distinct)), DOCUMENTS, distinct)
    assert [len(own) for own in trained.values()] == [30, 30]
    assert not any(trained[network] & read[network] for network in trained)


def test_readers_score_nothing_their_style_little_and_editors_about_one(quality):
    systems = {"own": REFERENCES, "alike": texts(READERS_WORDS, 3), "editors": texts(EDITORS_WORDS, 4)}
    own, alike, editors = quality.system_figures(QUERIES, DOCUMENTS, systems).values()
    assert own == {"ape": 0, "ape_authors": 0}
    assert 0 < alike["ape"] < 0.4
    assert editors["ape"] == pytest.approx(1, abs=0.3)
    assert editors["ape_authors"] != editors["ape"]
    assert "lack 0% of the references' words" in quality.notes[0]
    assert "a fold has 30 references" in quality.notes[1]


def test_it_cannot_see_who_is_reading(quality):
    exchanged = list(REFERENCES)
    for fold in fold_rows(QUERIES):
        for row, other in zip(fold, reversed(fold), strict=True):
            exchanged[row] = REFERENCES[other]
    assert ape(quality, QUERIES, DOCUMENTS, exchanged) == {"ape": 0, "ape_authors": 0}


def test_the_seed_decides_and_the_order_of_rows_does_not(vectors, tmp_path, monkeypatch):
    summaries = texts(READERS_WORDS, 3)

    def figures(seed, step):
        monkeypatch.setenv("PERDUCER_CACHE", str(tmp_path / f"cache{step}"))
        quality = Quality({"ape": vectors}, language="en", seed=seed)
        return ape(quality, QUERIES[::step], DOCUMENTS[::step], summaries[::step])

    assert figures(0, 1) == figures(0, -1) != figures(1, 1)


def test_a_system_is_compared_on_the_queries_that_it_answered(quality):
    assert ape(quality, QUERIES, DOCUMENTS, [None] * 4 + REFERENCES[4:])["ape"] == 0
    assert ape(quality, QUERIES, DOCUMENTS, [""] * 4 + REFERENCES[4:])["ape"] > 0
    assert ape(quality, QUERIES, DOCUMENTS, [None] * 30 + REFERENCES[30:]) == {}
    assert "answered under 26 queries" in quality.notes[-1]


@pytest.mark.parametrize(
    ("queries", "title", "note"),
    [
        (QUERIES.head(51), "editor1", "needs 52 references that readers wrote, and there are 51"),
        (QUERIES.with_columns(surrogate=True), "editor1", "and there are 0"),
        (QUERIES, "", "no article has a title"),
        (QUERIES.with_columns(reference=pl.lit("ukjent ord")), "annet ord", "cannot tell the references"),
    ],
)
def test_a_note_says_why_it_is_undefined(quality, queries, title, note):
    assert ape(quality, queries, pl.DataFrame({"title": [title]}), REFERENCES[: len(queries)]) == {}
    assert note in quality.notes[-1]


@pytest.mark.parametrize(("text", "message"), [(None, "not a file"), ("storm 0.1 0.2 0.3\n", "even number")])
def test_unusable_vectors_are_refused_with_their_key(tmp_path, text, message):
    if text:
        (tmp_path / "vectors.txt").write_text(text)
    with pytest.raises(PerDucerError, match=message) as refusal:
        Quality({"ape": str(tmp_path / "vectors.txt")}, language="en")
    assert "measure_models.ape" in str(refusal.value)
