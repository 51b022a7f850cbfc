import numpy as np
import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.core.pretrained import locate
from perducer_core.evaluation.metrics.learned.similarity import BertScore, rating_proxy
from perducer_core.evaluation.metrics.quality import Quality, figures
from perducer_core.text.entailment import PASSAGE_WORDS, Entailment, Passages

NLI = "cross-encoder/nli-MiniLM2-L6-H768"
ENCODER = "distilbert/distilbert-base-uncased"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"

FILLER = [f"Stall {number} at the market sold apples and warm bread." for number in range(70)]
NEWS = "The mayor opened a new bridge on Friday."
LONG = " ".join([*FILLER, NEWS])
PAIRS = [
    ("Storm halts mountain trains", "Snow closes the railway over the pass for two days"),
    ("Baker wins a prize", "Storm halts mountain trains"),
]


def test_passages_keep_every_sentence_whole_and_overlap():
    passages = Passages(LONG, language="en")
    runs = list(passages.runs)
    assert [text.split()[1] for text in runs] == ["0", "10", "20", "30", "40", "50", "60"]
    assert all(any(sentence in text for text in runs) for sentence in FILLER)
    assert passages.nearest("Bridges open") == [NEWS, runs[-1], runs[0], runs[1]]


def test_an_endless_sentence_is_cut_and_nothing_is_lost():
    text = " ".join(f"w{number}" for number in range(450))
    passages = Passages(text, language="en").runs
    assert max(len(passage.split()) for passage in passages) == PASSAGE_WORDS
    assert " ".join(passages) == text


@pytest.mark.models
def test_every_sentence_must_be_entailed():
    true = "A bridge was opened."
    cases = [
        (NEWS, true, True),
        ("Anna is the mayor. She opened a new bridge.", "Anna opened a bridge.", True),
        (NEWS, f"{true} The bridge is very old.", False),
        (LONG, "The mayor opened a bridge.", True),  # Beyond the model's 512 tokens.
        (NEWS, "", False),
        ("", true, False),
    ]
    articles, summaries, expected = map(list, zip(*cases, strict=True))
    assert Entailment(NLI).entailed(articles, summaries, language="en") == expected

    again = Entailment(NLI)
    assert again.entailed(articles, summaries, language="en") == expected
    assert "_network" not in vars(again)
    assert again._tokenizer.eos_token_id not in again._tokenizer("a </s> b")["input_ids"][:-1]


@pytest.mark.models
@pytest.mark.parametrize(
    ("model", "expected"), [(ENCODER, [0.744474, 0.677264]), (NLI, [0.889056, 0.880354])]
)
def test_bertscore_agrees_with_the_bert_score_package(model, expected):
    # From bert-score 0.3.13 at layers 5 and 6. The second is a RoBERTa, whose tokenizer had add_prefix_space.
    found = BertScore(model).score([*PAIRS, ("a storm", "a storm"), ("", "a storm")])
    assert found == pytest.approx([*expected, 1, 0], abs=1e-5)


@pytest.mark.models
def test_embedding_distance_agrees_with_sentence_transformers():
    from sentence_transformers import SentenceTransformer

    a, b = SentenceTransformer(str(locate(EMBEDDER))).encode(list(PAIRS[0]))
    quality = Quality({"embedding_distance": EMBEDDER}, language="en")
    summaries = [*PAIRS[0], ""]
    scores = quality.score(summaries, [[]] * 3, articles=[""] * 3, references=[PAIRS[0][1]] * 3)
    assert list(scores["embedding_distance"]) == pytest.approx([np.linalg.norm(a - b), 0, 2**0.5], abs=1e-3)
    assert list(scores["rating_proxy"][1:]) == [7, 2]
    # The mean distance is 0.707, so 7 - 2 * (0.707 - 0.542) / (0.779 - 0.542), not the mean rating of 4.5.
    assert figures(scores[1:])["rating_proxy"] == pytest.approx(5.607, abs=1e-3)


def test_the_rating_proxy_interpolates_the_published_pairs():
    distances = np.array([0, 0.542, 0.6605, 0.785, 0.836, 0.881, 0.896, 0.938, 2])
    assert rating_proxy(distances) == pytest.approx([7, 7, 6, 5, 4, 3, 2.5, 2, 2])


@pytest.mark.parametrize(
    ("measure", "config", "message"),
    [
        ("entailment", {"id2label": {"0": "LABEL_0"}}, "no label called entailment"),
        ("bertscore", {"is_encoder_decoder": True}, "needs an encoder"),
        ("bertscore", None, "has no config.json"),
    ],
)
def test_the_wrong_kind_of_model_is_refused_before_it_loads(tmp_path, hollow_model, measure, config, message):
    hollow_model(tmp_path, config)
    with pytest.raises(PerDucerError, match=message):
        Quality({measure: str(tmp_path)}, language="en")
