"""Local models as chats, on a real network whose weights make each word call for the next."""

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import SummarizerSettings
from perducer_core.summarizers.base import Request
from perducer_core.summarizers.load import open_summarizer

SCRIPT = "model: <think> let me see </think> ferry stops today <end>"
WORDS = ["<unknown>", "the", "hostel", "direct:", "mute:", *SCRIPT.split()]
LOGITS = dict.fromkeys(zip(SCRIPT.split(), SCRIPT.split()[1:], strict=False), 50) | {
    ("direct:", "ferry"): 50,
    ("mute:", "<end>"): 50,
}
TEMPLATE = (
    "{% for message in messages %}"
    "{{ raise_exception('no system role') if message.role == 'system' else message.content }}"
    "{% endfor %} "
)


@pytest.fixture
def chat(tmp_path, decoding):
    """Make a summarizer whose chat template ends with `opening`."""

    def make(opening="model:", *, kind="llama", special=False, max_new_tokens=4, **entry):
        folder = tmp_path / f"model{len(list(tmp_path.iterdir()))}"
        words = Tokenizer(models.WordLevel({word: id for id, word in enumerate(WORDS)}, "<unknown>"))
        words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        words.add_special_tokens(["<think>", "</think>"] * special)
        PreTrainedTokenizerFast(
            tokenizer_object=words, eos_token="<end>", chat_template=TEMPLATE + opening
        ).save_pretrained(folder)
        scripted(kind).save_pretrained(folder)
        settings = SummarizerSettings(backend="causal", model=str(folder), **entry)
        return open_summarizer(settings, decoding(max_new_tokens=max_new_tokens))

    return make


def scripted(kind):
    sizes = {"hidden_size": 16, "intermediate_size": 4, "num_attention_heads": 2, "num_key_value_heads": 2}
    window = {"sliding_window": 4} if kind == "mistral" else {}  # It can share no prefix.
    config = AutoConfig.for_model(
        kind, vocab_size=64, num_hidden_layers=1, eos_token_id=WORDS.index("<end>"), **sizes, **window
    )
    config.max_position_embeddings = 4096
    network = AutoModelForCausalLM.from_config(config).requires_grad_(False)
    for weight in network.parameters():
        weight.zero_()
    network.model.embed_tokens.weight[:16] = torch.eye(16)
    network.model.norm.weight.fill_(0.25)  # which undoes the norm of a one-hot vector
    for (before, after), logit in LOGITS.items():
        network.lm_head.weight[WORDS.index(after), WORDS.index(before)] = logit
    return network


def said(replies):
    return [(reply.text, reply.fault) for reply in replies]


def test_only_free_text_has_a_fault_when_it_is_cut_off(chat):
    made = chat("direct:", max_new_tokens=2)
    assert said(made.answer(["a"])) == said(made.write([Request("", "a", ())])) == [("Ferry", None)]
    assert said(made.reply([("a",)], max_new_tokens=2)) == [("ferry stops", "cut_off")]
    assert said(made.reply([("a",)], max_new_tokens=4)) == [("ferry stops today", None)]
    assert said(chat("mute:").reply([("a",)], max_new_tokens=4)) == [("", "empty")]


def test_costs_are_stored_with_the_text(chat):
    made = chat("direct:")
    replies = made.answer(["one two three", "one"])
    assert made.count_tokens("one two three") == 3
    assert [reply.prompt_tokens for reply in replies] == [4, 2]
    assert replies[0].seconds == replies[1].seconds is not None
    again = open_summarizer(SummarizerSettings(backend="causal", model=made.entry.model), made.decoding)
    assert again.answer(["one"]) == replies[1:]
    assert not vars(again.frozen).keys() & {"network", "vocabulary"}


@pytest.mark.parametrize("kind", ["llama", "mistral"])
@pytest.mark.parametrize(("opening", "thought"), [("model:", 5), ("model: <think>", 4)])
def test_thinking_has_its_own_budget(chat, kind, opening, thought):
    def answer(**limits):
        return said(chat(opening, kind=kind, **limits).answer(["a", "b c"]))[0]

    assert answer(thinking_tokens=thought) == ("Ferry stops today", None)
    assert answer(thinking_tokens=1, max_new_tokens=2) == answer(max_new_tokens=2) == ("", "cut_off")


def test_tags_may_be_special_tokens(chat):
    assert said(chat(special=True, thinking_tokens=9).answer(["a"])) == [("Ferry stops today", None)]


def test_a_reasoning_model_may_answer_at_once(chat):
    assert said(chat("direct:", thinking_tokens=9).answer(["a"])) == [("Ferry stops today", None)]


def test_the_context_holds_the_prompt_the_thought_and_the_reply(chat):
    made = chat(context_tokens=20, thinking_tokens=6)
    prompts = ["word " * 9, "word " * 10]
    assert [made.fits(prompt) for prompt in prompts] == [True, False]
    assert [reply.fault for reply in made.answer(prompts)] == [None, "too_long"]
    assert said(made.reply([(each,) for each in prompts], max_new_tokens=5)) == [("", "too_long")] * 2
    assert [chat(context_tokens=size).room(4) for size in (None, 3000, 9000)] == [2048, 2996, 4092]
    with pytest.raises(PerDucerError, match="Raise `context_tokens`"):
        chat(context_tokens=20, thinking_tokens=16).answer(["a"])


def test_a_template_that_states_the_date_states_the_same_one_every_day(chat):
    made = chat("""{{ 'hostel' if strftime_now("%Y") == '2025' else 'the' }}""")
    assert made.encode(("the",)) == [WORDS.index("the"), WORDS.index("hostel")]


def test_a_seq2seq_model_cannot_think():
    with pytest.raises(ValueError, match="remove its `thinking_tokens`"):
        SummarizerSettings(backend="seq2seq", model="any", thinking_tokens=1)
