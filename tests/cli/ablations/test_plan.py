import os
import shutil
from pathlib import Path

import pytest

from perducer_core.cli import ablations
from perducer_core.cli.dvc import environment

pytestmark = [pytest.mark.usefixtures("toy"), pytest.mark.slow]


def plan(*names, overrides=(), seeds=None, source="reddit"):
    return {table.name: table for table in ablations.plan(names, overrides, seeds=seeds, source=source)}


def labels(table):
    return [row.label for row in table.rows]


def test_shared_settings_run_once_and_auto_is_not_spelled_out():
    tables = plan()
    runs = {run.name: " ".join(run.overrides[:-1]) for table in tables.values() for run in table.runs}
    assert len(tables) == 10
    assert list(runs.values()) == [
        *("encoder=b_rnn", "encoder=d_ema", "encoder=c_ema", "", "encoder=stateless", "encoder=none"),
        *("k=5", "k=15", "dataset=reddit test_dataset=sample", "seeding=sbert"),
        *("rollout=generated", "rollout=gold", "temperature=0.5", "temperature=0.8"),
        *("history=clicks_only", "decoder=vocabulary", "augment.perturb=false"),
        *("augment.shuffle=true augment.perturb=false", "augment.shuffle=true"),
    ]


def test_the_users_own_value_gets_a_row():
    table = plan("encoder", overrides=["encoder=extensions.mine:Mine"], seeds="1, 0")["encoder"]
    assert labels(table)[-2:] == ["none", "extensions.mine:Mine"] and not table.notes
    assert [(run.settings.encoder, run.settings.seed) for run in table.runs] == [
        (label, seed) for label in labels(table) for seed in (0, 1)
    ]


def test_an_override_that_every_row_undoes_is_noted():
    [note] = plan("temperature", overrides=["writing=variants"])["temperature"].notes
    assert "-S writing=variants does not apply" in note


def test_a_baseline_that_was_left_on_is_not_run(capsys):
    path = Path("params.yaml")
    path.write_text(path.read_text().replace("compare: []", "compare: [two_shot]"))
    assert plan("history")["history"].runs[0].overrides == ("compare=[]", "seed=0")
    assert "`compare`, which ablations do not run" in capsys.readouterr().err


def test_a_name_that_is_not_a_word_stays_text():
    Path("data/raw/2024,v=1").mkdir()
    assert plan("cross_domain", source="2024,v=1")["cross_domain"].runs[1].settings.dataset == "2024,v=1"


def test_only_what_git_lacks_is_copied():
    Path("data/raw/sample/extra.tsv").touch()
    crossing = plan("cross_domain", source="pens")["cross_domain"].runs[1]
    copied = ablations.paths_to_copy(crossing.settings)
    assert copied == ["data/raw/pens", "data/raw/sample/extra.tsv", "models/any"]


def test_what_cannot_run_is_left_out_with_a_note(capsys):
    assert not plan("cross_domain", overrides=["dataset=reddit"])
    assert not plan("cross_domain", overrides=["+datasets.reddit.language=nb"])
    shutil.rmtree("data/raw/reddit")
    assert not plan("cross_domain")
    same, language, absent = capsys.readouterr().err.splitlines()
    assert "other than the one" in same and "one language" in language and "reddit is absent" in absent


def test_the_paper_profile_has_no_features_alone():
    table = plan("encoder", overrides=["profile=paper"])["encoder"]
    assert labels(table) == ["b_rnn", "d_ema", "c_ema", "c_mega"]
    assert table.notes[-1].startswith("none is left out")


def test_experiments_share_the_cache(monkeypatch):
    monkeypatch.setenv("PERDUCER_CACHE", "store")
    assert environment(None)["PERDUCER_CACHE"] == f"{Path.cwd()}{os.sep}store"
