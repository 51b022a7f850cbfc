"""PromptRank against the plain computation: one candidate at a time, through the ordinary forward pass."""

from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from transformers import AutoTokenizer, T5ForConditionalGeneration

from benchmarks.promptrank_baseline import PublishedPromptRank
from perducer_core.core.errors import PerDucerError
from perducer_core.core.pretrained import locate
from perducer_core.text.phrases.candidates import Candidate, candidates, tidy
from perducer_core.text.phrases.promptrank import rank as promptrank

pytestmark = pytest.mark.models

MODEL = "google-t5/t5-small"
TEXT = (
    "Solar panels now cover the old harbour warehouse. The city council paid for the solar panels with a "
    "regional grant, and local fishermen expect cheaper ice. Solar power also runs the ferry terminal, the "
    "ferry, a small museum and the lighthouse. Critics in Kristiansund doubt the long-term savings."
)


@pytest.fixture(scope="module")
def ranker():
    with pytest.MonkeyPatch.context() as patch:  # A GPU's bfloat16 is too coarse for these comparisons.
        patch.setattr(promptrank, "choose_device", lambda: torch.device("cpu"))
        return promptrank.PromptRank(MODEL)


class Plain:
    def __init__(self):
        self.tokenizer = AutoTokenizer.from_pretrained(locate(MODEL))
        self.t5 = T5ForConditionalGeneration.from_pretrained(locate(MODEL)).eval().requires_grad_(False)

    def prompt(self, text):
        return self.tokenizer(f'Book:"{text}"', return_tensors="pt", verbose=False)

    def likelihood(self, text, phrase):
        ids = self.tokenizer(
            f"This book mainly talks about {phrase} .", max_length=30, truncation=True
        ).input_ids
        ids[0] = 0
        logits = self.t5(**self.prompt(text), decoder_input_ids=torch.tensor([ids])).logits
        table = logits[0].double().log_softmax(-1)
        span = range(ids.index(self.tokenizer.convert_tokens_to_ids("▁about")), len(ids) - 2)
        return sum(table[t - 1, ids[t]].item() for t in span) / len(span) ** 0.6

    def states(self, text):
        return self.t5.encoder(**self.prompt(text)).last_hidden_state[0].numpy()

    def vector(self, text, start, end):
        prompt = self.prompt(text)
        tokens = {prompt.char_to_token(len('Book:"') + place) for place in range(start, end)} - {None}
        return self.states(text)[sorted(tokens)].mean(axis=0)


@pytest.fixture(scope="module")
def plain():
    return Plain()


def read(ranker, text, found, **options):
    return ranker.read([text], [found], **options)[0]


def unit(vector):
    return vector / np.linalg.norm(vector)


def test_scores_and_embedding_match_the_plain_computation(ranker, plain):
    found = candidates([TEXT], language="en")[0]
    embedding, scores = read(ranker, TEXT, found)

    first = {candidate.phrase: candidate for candidate in reversed(found)}
    assert 10 < len(first) < len(found)
    n = len(TEXT.split())
    p = {phrase: plain.likelihood(TEXT, phrase) for phrase in first}
    r = {phrase: first[phrase].position / n + 1.2e8 / n**3 for phrase in first}
    assert list(scores) == sorted(first, key=lambda phrase: -r[phrase] * p[phrase])
    # r is over 1,000 here, and would magnify float32's rounding as much.
    assert {phrase: scores[phrase] / r[phrase] for phrase in scores} == pytest.approx(p, abs=1e-4)

    best = [first[phrase] for phrase in list(scores)[:10]]
    expected = sum(np.exp(p[one.phrase]) * plain.vector(TEXT, one.start, one.end) for one in best)
    np.testing.assert_allclose(embedding, unit(expected), atol=1e-5)


def test_a_long_phrase_is_scored_as_far_as_the_decoder_reads(ranker, plain):
    text = "harbour ferry terminal " * 12 + "roof"
    _, scores = read(ranker, text, [Candidate(text, 0, 0, len(text))])
    assert scores[text] / (1.2e8 / 37**3) == pytest.approx(plain.likelihood(text, text), abs=1e-4)


def test_a_long_text_is_read_whole_and_a_phrase_keeps_its_best_window(ranker, plain):
    opening = "The ferry left. It was a ferry, not a volcano. "
    ending = "The volcano woke. It is a volcano, and the volcano sank a ferry in the fog."
    text = opening + "It was there and then it was not. " * 65 + ending
    (_, cut), _ = ranker.prompts.ranges(text)
    head, tail = text[:cut], text[cut:]
    embedding, scores = read(ranker, text, candidates([text], language="en")[0])

    best_window = {"ferry": head, "volcano": tail, "fog": tail}
    p = {phrase: plain.likelihood(window, phrase) for phrase, window in best_window.items()}
    assert p["ferry"] > plain.likelihood(tail, "ferry")
    assert p["volcano"] > plain.likelihood(head, "volcano")
    positions = {"ferry": 1, "volcano": 11, "fog": 13 + 9 * 65 + 17}
    expected = {phrase: (positions[phrase] / len(text.split()) + 1.2e8 / 512**3) * p[phrase] for phrase in p}
    assert scores == pytest.approx(expected, abs=1e-4)

    mixture = 0
    for phrase, window in {"ferry": head, "volcano": head, "fog": tail}.items():
        start = window.index(phrase)
        mixture += np.exp(p[phrase]) * plain.vector(window, start, start + len(phrase))
    np.testing.assert_allclose(embedding, unit(mixture), atol=1e-5)


def test_a_cut_text_is_scored_as_published(ranker):
    text = "The ferry left. " + "It was, or not; " * 90 + "The volcano woke."
    (found,) = candidates([text], language="en")
    assert len(ranker.prompts.ranges(text)) == 2
    expected = PublishedPromptRank(MODEL).scores(text, found)
    assert list(expected) == ["ferry", "volcano"]
    assert read(ranker, text, found, cut=True).scores == pytest.approx(expected, abs=1e-4)


def test_texts_read_together_differ_only_by_rounding(ranker, monkeypatch):
    monkeypatch.setitem(promptrank._BATCH_TOKENS, "cpu", 700)
    texts = [
        "Storm closes road",
        "",
        TEXT,
        "Fog lifted. " + "It is, or not; " * 80 + "A ferry sank.",
        "It is.",
    ]
    found = candidates(texts, language="en")
    for text, own, reading in zip(texts, found, ranker.read(texts, found), strict=True):
        embedding, scores = read(ranker, text, own)
        assert list(reading.scores) == list(scores)
        assert reading.scores == pytest.approx(scores, rel=1e-5)
        np.testing.assert_allclose(reading.embedding, embedding, atol=1e-5)


def test_a_text_is_split_only_if_it_must_be(ranker, plain):
    full = "the" + " the" * (512 - plain.prompt("the").input_ids.shape[1])
    assert plain.prompt(full).input_ids.shape[1] == 512
    assert len(ranker.prompts.ranges(full)) == 1
    assert len(ranker.prompts.ranges(full + " the")) == 2


def test_windows_are_even_and_end_between_words(ranker):
    text = " ".join(["Kristiansund's long-term savings"] * 200)
    pieces = [text[start:end] for start, end in ranker.prompts.ranges(text)]
    assert all(piece.endswith(" ") for piece in pieces[:-1])
    assert max(map(len, pieces)) < 1.1 * min(map(len, pieces))


@given(st.text(min_size=1, max_size=12), st.integers(1, 600))
@example("x7", 2000)
def test_windows_cover_any_text_and_fit(ranker, plain, piece, repeats):
    text = tidy(piece * repeats)
    windows = ranker.prompts.ranges(text)
    assert (windows[0][0], windows[-1][1]) == (0, len(text))
    assert all(left[1] == right[0] for left, right in pairwise(windows))
    assert all(plain.prompt(text[start:end]).input_ids.shape[1] <= 512 for start, end in windows)


@pytest.mark.parametrize("text", ["", "It is what it is."])
def test_without_candidates_the_embedding_is_the_mean_state(ranker, plain, text):
    embedding, scores = read(ranker, text, [])
    assert scores == {}
    np.testing.assert_allclose(embedding, unit(plain.states(text).mean(axis=0)), atol=1e-5)


def test_special_tokens_in_a_text_are_unknown_words(ranker):
    unknown, _ = read(ranker, "a <unk> b", [])
    for special in ("</s>", "<pad>", "<extra_id_0>"):
        np.testing.assert_array_equal(read(ranker, f"a {special} b", [])[0], unknown)


def test_another_kind_of_model_is_refused():
    with pytest.raises(PerDucerError, match="needs a T5 model"):
        promptrank.PromptRank("sentence-transformers/all-MiniLM-L6-v2")
