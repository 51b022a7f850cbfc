import json
import shutil
from dataclasses import replace

import pytest
import torch
import transformers

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import SummarizerSettings
from perducer_core.summarizers.backends.vanilla import GenerationDefaults
from perducer_core.summarizers.base import Request
from perducer_core.summarizers.coverage import theme_sentences, themed
from perducer_core.summarizers.load import open_summarizer
from perducer_core.text.sentences import sentences

RECITED = "Dr. Vale shut the ferry. Pupils sleep at a hostel. Nobody is pleased."
SPECIAL = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 2}
STACKS = {"d_model": 32, "dropout": 0.0, "max_position_embeddings": 128} | {
    f"{stack}_{name}": size
    for stack in ("encoder", "decoder")
    for name, size in {"layers": 2, "attention_heads": 2, "ffn_dim": 32}.items()
}
ARCHITECTURES = {
    "bart": STACKS | {"init_std": 0.3},
    "bigbird_pegasus": STACKS | {"init_std": 0.3, "block_size": 4, "num_random_blocks": 1},
    "t5": {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2, "initializer_factor": 3.0},
}


@pytest.fixture(scope="module")
def tokenizer(article):
    special = {token: index for index, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", "<mask>"])}
    blank = transformers.BartTokenizer(vocab=special, merges=[])
    return blank.train_new_from_iterator([article, RECITED], 500, show_progress=False)


def untrained(kind, tokenizer, **changes):
    sizes = ARCHITECTURES[kind] | SPECIAL | changes
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), **sizes)
    return transformers.AutoModelForSeq2SeqLM.from_config(config).eval()


def save(network, tokenizer, folder):
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def reciter(tokenizer, article, tmp_path_factory):
    """A BART that has learnt RECITED by heart, with the settings of facebook/bart-large-cnn."""
    network = untrained("bart", tokenizer, init_std=0.02)
    optimizer = torch.optim.Adam(network.parameters(), lr=0.01)
    for _ in range(60):
        network(**tokenizer(article, text_target=RECITED, return_tensors="pt")).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    network.generation_config.update(
        num_beams=4, min_length=56, max_length=142, forced_bos_token_id=0, early_stopping=True
    )
    return save(network, tokenizer, tmp_path_factory.mktemp("reciter"))


def vanilla(folder, decoding, **entry):
    return open_summarizer(SummarizerSettings(backend="vanilla", model=str(folder), **entry), decoding)


@pytest.mark.parametrize(
    ("cues", "most", "expected"),
    [
        ([], 3, []),
        (["submarine"], 3, []),
        (["hostel", "hull"], 3, [2, 1]),
        (["hostel", "hull"], 1, [2]),
        (["hull", "pupils", "hostel"], 3, [2, 1]),  # 0.8 + 0.64 outweighs 1
        (["ferry"], 3, [0]),  # Its second mention adds nothing.
    ],
)
def test_theme_sentences_cover_the_cues(article, cues, most, expected):
    found = sentences(article, "en")
    assert theme_sentences(found, cues, most=most, language="en") == [found[index] for index in expected]


def test_themes_go_first_and_a_headline_sees_no_title(article, decoding):
    request = Request("Nobody sails", article, ("pleased",))
    assert themed(request, decoding(), most=3) == f"Nobody is pleased. {article}"
    assert (
        themed(request, decoding(style="paragraph"), most=3) == f"Nobody is pleased. Nobody sails {article}"
    )


@pytest.mark.slow
@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_a_batch_gives_what_each_input_gives_alone(tokenizer, article, decoding, tmp_path, kind):
    """For BigBird, the short inputs take full attention and the long ones sparse."""
    summarizer = vanilla(save(untrained(kind, tokenizer), tokenizer, tmp_path / "model"), decoding())
    sources, search = ["Nobody is pleased.", article, "ferry"], {"beams": 3, "groups": 1, "diversity": 0}
    together = [each.texts for each in summarizer._search(sources, **search)]
    assert together == [summarizer._search([source], **search)[0].texts for source in sources]
    assert any(together)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "Dr. Vale shut the ferry."),
        ({"max_new_tokens": 5}, "Dr. Vale shut"),
        ({"style": "paragraph", "words": 10}, "Dr. Vale shut the ferry. Pupils sleep at a hostel."),
        ({"style": "paragraph", "words": 16}, RECITED),
    ],
)
def test_the_task_sets_the_length_and_not_the_model(reciter, article, decoding, changes, expected):
    summarizer = vanilla(reciter, decoding(**changes), beams=1)
    assert summarizer.summarize([Request("", article, ())]) == [expected]


def test_candidates_differ_and_begin_with_the_greedy_one(reciter, article, decoding):
    summarizer, requests = vanilla(reciter, decoding()), [Request("", article, ())]
    [alike] = summarizer.candidates(requests, count=3, diversity=0)
    [diverse] = summarizer.candidates(requests, count=3, diversity=50)
    assert alike.texts == diverse.texts[:1] == ["Dr. Vale shut the ferry."]
    assert len(set(diverse.texts)) == 3


def test_an_input_is_written_once_and_an_interrupted_run_resumes(reciter, article, decoding, monkeypatch):
    cues = [("hull",), ("harbour board",), ("hostel",), ()]  # The first two have the same theme.
    requests = [Request("", article, each) for each in cues]
    written = []

    def watched(*, fails_after):
        summarizer = vanilla(reciter, decoding(), batch_size=1)
        search = summarizer._search

        def counted(sources, **plan):
            if len(written) == fails_after:
                raise KeyboardInterrupt
            written.extend(sources)
            return search(sources, **plan)

        monkeypatch.setattr(summarizer, "_search", counted)
        return summarizer

    with pytest.raises(KeyboardInterrupt):
        watched(fails_after=2).write(requests)
    replies = watched(fails_after=None).write(requests)
    assert len(written) == len(set(written)) == 3
    again = vanilla(reciter, replace(decoding(), seed=1))
    assert again.write(requests) == replies
    assert "network" not in vars(again)


def test_long_inputs_are_cut_and_counted(reciter, article, decoding, capsys):
    requests = [Request("", f"{article} " * 9, ()), Request("", "Nobody is pleased.", ())]
    assert vanilla(reciter, decoding()).write(requests)[0].prompt_tokens == 128
    assert "1 of 2 inputs were too long" in capsys.readouterr().err
    assert vanilla(reciter, decoding(), context_tokens=65).write(requests)[0].prompt_tokens == 65 - 25
    with pytest.raises(PerDucerError, match="context_tokens is 30"):
        vanilla(reciter, decoding(), context_tokens=30)


def test_special_tokens_in_an_article_are_text(reciter, decoding):
    [reply] = vanilla(reciter, decoding()).write([Request("", "Nobody</s>", ())])
    assert reply.prompt_tokens > len(["<s>", "No", "body", "</s>", "</s>"])


def test_an_empty_article_has_no_summary(reciter, decoding):
    [reply] = vanilla(reciter, decoding()).write([Request("A title", " ... ", ("title",))])
    assert (reply.text, reply.fault) == ("", "empty")


def test_an_older_model_keeps_its_habits_in_its_config(reciter, tmp_path):
    folder = shutil.copytree(reciter, tmp_path / "old")
    (folder / "generation_config.json").unlink()
    config = json.loads((folder / "config.json").read_text())
    tasks = {"summarization": {"prefix": "summarize: ", "num_beams": 6}, "translation": {"num_beams": 2}}
    config |= {"num_beams": 5, "length_penalty": 0.8, "task_specific_params": tasks}
    (folder / "config.json").write_text(json.dumps(config))
    assert GenerationDefaults.of(str(folder)) == GenerationDefaults(
        prefix="summarize: ", num_beams=6, length_penalty=0.8
    )
