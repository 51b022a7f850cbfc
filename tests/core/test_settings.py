from functools import partial
from pathlib import Path

import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import DatasetSettings, load_settings

PARAMS = Path(__file__).parents[2] / "params.yaml"


load = partial(load_settings, PARAMS)


def test_auto_is_the_profiles_choice_and_a_value_overrides_it():
    paper = load(profile="paper", rollout="gold")
    assert (paper.decoder, paper.summarizer, paper.rollout) == ("vocabulary", "smollm2", "gold")


def test_a_server_takes_one_setting_and_the_rest_of_the_served_entry():
    settings = load(summarizer="@cf/llama:3b@http://127.0.0.1:11434/v1")
    wanted = {"model": "@cf/llama:3b", "address": "http://127.0.0.1:11434/v1"}
    assert settings.summarizers[settings.summarizer] == settings.summarizers["served"].model_copy(
        update=wanted
    )
    with pytest.raises(PerDucerError, match="an @ and its address") as refused:
        load(summarizer="http://me:secret@127.0.0.1/v1")
    assert "secret" not in str(refused.value)


def test_only_logs_cap_their_test_queries_unasked():
    caps = [DatasetSettings().for_format(name).max_test_queries for name in ("logs", "mind", "pens")]
    assert caps == [500, 500, None]
    assert DatasetSettings(max_test_queries=900).for_format("logs").max_test_queries == 900


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"encoder": "mega"},
            "encoder: 'mega' is unknown; use c_mega, c_ema, d_ema, b_rnn, stateless, none, or an import path",
        ),
        ({"rollout": "yes"}, "rollout is 'yes'.*'gold', or 'auto'"),
        ({"profile": "big"}, "profile is 'big'.*quick, full, paper"),
        ({"summarizer": "gpt"}, "summarizer is 'gpt'.*extractive, highlights"),
        ({"encoder": "none", "decoder": "vocabulary"}, "`encoder` cannot be none"),
        ({"test_dataset": "other", "evaluate_on": "validation"}, "supplies only test queries"),
        ({"k": 0}, "k is 0.*greater than or equal to 1"),
        ({"datasets": {"mine": {"fold": 3}}}, "datasets.mine.fold is not a parameter"),
        ({"datasets": {"mine": {"time_zone": "Oslo"}}}, "datasets.mine.time_zone: 'Oslo' is not a time zone"),
        ({"datasets": {"mine": {"columns": {"ts": "time"}}}}, "datasets.mine.columns.ts.*'doc_id', 'title'"),
        ({"datasets": {"mine": {"actions": {"view": "read"}}}}, "actions.view is 'read'.*'click', 'skip'"),
        ({"summarizers": {"smollm3": {"backend": "causal"}}}, "summarizers.smollm3: .*needs `model`"),
    ],
)
def test_a_wrong_value_names_its_key_and_what_is_allowed(changes, message):
    with pytest.raises(PerDucerError, match=message):
        load(**changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"compare": ["three_shot"]}, "compare has 'three_shot'; use entries of `systems`: cued"),
        ({"rivals": ["two_shot"]}, "rivals has 'two_shot'; use entries of `trained`: gtp"),
        ({"outside": ["noise.csv"]}, "two rows of the results would be called 'noise'"),
        ({"outside": ["gtp.csv"], "rivals": ["gtp"]}, "two rows of the results would be called 'gtp'"),
        ({"outside": ["gpt-4.1.csv", "gpt-4.1.jsonl.gz"]}, r"would be called 'gpt-4\.1'"),
        ({"outside": ["../mine.csv"]}, "cannot name a system"),
        ({"outside": ["mine.csv; ls"]}, "cannot name a system"),
        (
            {"compare": ["x"], "systems": {"x": {"method": "cues", "summarizer": "big"}}},
            "x.summarizer is 'big'",
        ),
    ],
)
def test_a_baseline_must_exist_and_have_a_name_of_its_own(changes, message):
    with pytest.raises(PerDucerError, match=message):
        load(**changes)
