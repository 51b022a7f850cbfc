import platform
import subprocess
import sys

import numpy as np
import pytest
import torch

from perducer_core.core.pretrained import locate
from perducer_core.inducer.nodes import make_node_embedder
from perducer_core.text.phrases import embeddings as seeding
from perducer_core.text.phrases.embeddings import NodeEmbedder

MODELS = {"promptrank": "google-t5/t5-small", "sbert": "sentence-transformers/all-MiniLM-L6-v2"}
TEXTS = [
    "Solar panels cover the old harbour. Fishermen like the Solar Panels.",
    "",
    "It is what it is.",
    " \n ",
    "Storm closes mountain road",
    "Blåbær {0} </s> 北京 \x00 \u200b 🙂 prices",
]


@pytest.fixture(scope="module")
def seeders():
    return {method: NodeEmbedder(method, model=model, language="en") for method, model in MODELS.items()}


def bits(seeds):
    return [(seed.embedding.tobytes(), seed.phrases, seed.scores) for seed in seeds]


@pytest.mark.models
@pytest.mark.parametrize(("method", "dim"), [("promptrank", 512), ("sbert", 384)])
def test_any_text_gets_a_well_formed_seed(seeders, method, dim):
    seeds = seeders[method].seed(TEXTS)
    assert sorted(seeds[0].phrases) == ["fishermen", "old harbour", "solar panels"]
    assert [seed.phrases for seed in seeds[1:4]] == [[], [], []]
    for seed in seeds:
        assert (seed.embedding.dtype, seed.embedding.shape) == (np.float32, (dim,))
        assert np.linalg.norm(seed.embedding) == pytest.approx(1, abs=1e-6)
        assert len(seed.scores) == len(set(seed.phrases))
        assert seed.scores == sorted(seed.scores, reverse=True)
    assert seeders[method].seed([]) == []


@pytest.mark.models
def test_cached_seeds_are_the_same_bits_and_need_no_heavy_import(seeders):
    fresh = [bits(node_embedder.seed(TEXTS)) for node_embedder in seeders.values()]
    script = f"""
import sys
from perducer_core.text.phrases.embeddings import NodeEmbedder
embedders = [NodeEmbedder(method, model=model, language="en") for method, model in {MODELS}.items()]
seeds = [each.seed({TEXTS!a}) for each in embedders]
print(ascii([[(seed.embedding.tobytes(), seed.phrases, seed.scores) for seed in own] for own in seeds]))
print(sys.modules.keys() & {{"torch", "transformers", "spacy"}})
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.splitlines() == [ascii(fresh), "set()"]


@pytest.mark.models
def test_an_interrupted_run_resumes_to_the_same_bits(seeders, tmp_path, monkeypatch):
    node_embedder, texts = seeders["promptrank"], [*TEXTS, "The ferry sank. " * 15]
    monkeypatch.setattr(seeding, "_SHORT_CHUNK", 2)
    uninterrupted = node_embedder.seed(texts)

    monkeypatch.setenv("PERDUCER_CACHE", str(tmp_path / "another"))
    compute, chunks = node_embedder._compute, []

    def fail_once(chunk):
        chunks.append(chunk)
        if len(chunks) == 4:
            raise KeyboardInterrupt
        return compute(chunk)

    monkeypatch.setattr(node_embedder, "_compute", fail_once)
    with pytest.raises(KeyboardInterrupt):
        node_embedder.seed(texts)
    assert bits(node_embedder.seed(texts)) == bits(uninterrupted)
    assert chunks[4:] == [chunks[3]]


@pytest.mark.models
@pytest.mark.skipif(platform.machine() != "x86_64" or torch.cuda.is_available(), reason="needs an x86 CPU")
def test_int8_is_close_and_has_its_own_cache_entries(seeders, params):
    embedders = params.embedders.model_copy(update={"precision": "int8"})
    (exact,) = seeders["promptrank"].seed(TEXTS[:1])
    (rounded,) = make_node_embedder(params.model_copy(update={"embedders": embedders}), language="en").seed(
        TEXTS[:1]
    )
    assert 0.99 < exact.embedding @ rounded.embedding < 1 - 1e-5
    assert rounded.scores == pytest.approx(exact.scores, rel=0.05)


@pytest.mark.models
def test_languages_do_not_share_seeds(seeders):
    texts = ["The ferry sank."]
    (english,) = seeders["promptrank"].seed(texts)
    (norwegian,) = NodeEmbedder("promptrank", model=MODELS["promptrank"], language="nb").seed(texts)
    assert (english.phrases, norwegian.phrases) == (["ferry"], ["the ferry sank"])


@pytest.mark.models
def test_sbert_reads_past_the_models_limit_and_ranks_by_cosine(seeders):
    from sentence_transformers import SentenceTransformer

    sentences = ["The ferry was late again."] * 60 + ["A volcano erupted."] * 20
    (seed,) = seeders["sbert"].seed([" ".join(sentences)])
    network = SentenceTransformer(str(locate(MODELS["sbert"])))
    mean = network.encode(sentences, normalize_embeddings=True).mean(axis=0)
    mean /= np.linalg.norm(mean)
    np.testing.assert_allclose(seed.embedding, mean, atol=1e-3)
    assert seed.phrases == ["ferry", "volcano"]
    assert seed.scores == pytest.approx(
        network.encode(seed.phrases, normalize_embeddings=True) @ mean, abs=1e-3
    )
