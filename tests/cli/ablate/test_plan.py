import os
import shutil
from pathlib import Path

import pytest

from perducer_core.cli.ablate.parameters import as_override, overridden, resolve
from perducer_core.cli.ablate.plan import Planner, distinct, in_order
from perducer_core.cli.ablate.project import Project
from perducer_core.cli.dvc import environment
from perducer_core.core.errors import PerDucerError

pytestmark = [pytest.mark.usefixtures("toy"), pytest.mark.slow]


def plan(*names, overrides=(), seeds=(), source="reddit"):
    tables, notes = Planner(Project(Path.cwd()), overrides, seeds=seeds).tables(names, source=source)
    return {table.name: table for table in tables}, notes


def all_runs(tables):
    return distinct(run for table in tables.values() for run in table.runs)


def baseline(*overrides):
    return plan("history", overrides=overrides)[0]["history"].runs[0].name


def test_a_baseline_that_was_left_on_is_not_run():
    overrides = ["++outside=[mine.csv]"]
    assert baseline(*overrides) == baseline()
    assert plan("history", overrides=overrides)[0]["history"].runs[0].settings.outside == []


def test_shared_settings_run_once_and_models_are_trained_first():
    tables, notes = plan()
    training, reusing = in_order(all_runs(tables))
    assert (len(tables), notes) == (10, [])
    assert [" ".join(run.overrides) for run in training] == [
        "",
        *(f"encoder={name}" for name in ("b_rnn", "d_ema", "c_ema", "stateless", "none")),
        "dataset=reddit test_dataset=sample",
        "seeding=sbert",
        "decoder=vocabulary",
        "augment.perturb=false",
        "augment.shuffle=true augment.perturb=false",
        "augment.shuffle=true",
    ]
    assert [" ".join(run.overrides) for run in reusing] == [
        *("k=5", "k=15", "rollout=generated", "rollout=gold", "temperature=0.5", "temperature=0.8"),
        "history=clicks_only",
    ]


def test_dvc_reads_a_runs_overrides_as_the_settings_that_name_it():
    overrides = ["k=7", "decoder=vocabulary"]
    tables, _ = plan("k", "decoder", "augmentation", "cross_domain", overrides=overrides, seeds=[1])
    assert [run.settings.k for run in tables["k"].runs] == [5, 10, 15]
    for run in all_runs(tables):
        assert resolve(overridden(Path("params.yaml"), run.overrides)) == run.settings


def test_a_name_that_is_not_a_word_stays_text():
    overrides = [as_override("dataset", "2024,v=1")]
    assert overridden(Path("params.yaml"), overrides)["dataset"] == "2024,v=1"


def test_a_name_follows_resolved_settings_alone():
    same = ["decoder=document", "test_dataset=sample", "profiles.full.training.width=8"]
    assert baseline(*same) == baseline()
    assert baseline("summarizer=extractive", "temperature=0.9") == baseline("summarizer=extractive")
    other = ["seed=1", "top_p=0.5", "profiles.quick.training.width=8", "+datasets.sample.words=3"]
    assert len({baseline(), *map(baseline, other)}) == 5


def test_a_name_follows_the_pipelines_code_and_the_data_that_it_reads():
    names = [baseline()]
    for file in ("README.md", "data/raw/reddit/level", "toy_stages.py", "data/raw/sample/level"):
        Path(file).write_text("edited")
        names.append(baseline())
    assert [names.index(name) for name in names] == [0, 0, 0, 3, 4]


def test_code_that_git_would_leave_behind_is_refused(git):
    git("rm", "--cached", "toy_stages.py")
    with pytest.raises(PerDucerError, match=r"toy_stages\.py is not in git"):
        baseline()


def test_only_what_git_lacks_is_copied():
    Path("data/raw/sample/extra.tsv").touch()
    crossing = plan("cross_domain", source="pens")[0]["cross_domain"].runs[1]
    copied = Project(Path.cwd()).paths_to_copy(crossing.settings)
    assert copied == ["data/raw/pens", "data/raw/sample/extra.tsv", "models/any"]


def test_what_cannot_run_is_left_out_with_a_note():
    assert "other than the one" in plan("cross_domain", overrides=["dataset=reddit"])[1][0]
    assert "one language" in plan("cross_domain", overrides=["+datasets.reddit.language=nb"])[1][0]
    shutil.rmtree("data/raw/reddit")
    tables, notes = plan(overrides=["summarizer=extractive"])
    assert [note.split()[0] for note in notes] == ["cross_domain", "temperature"]
    assert "data/raw/reddit is absent" in notes[0]
    assert len(tables) == 8


def test_the_paper_profile_has_no_features_alone():
    tables, _ = plan("encoder", overrides=["profile=paper"])
    assert [row.variant.label for row in tables["encoder"].rows] == ["b_rnn", "d_ema", "c_ema", "c_mega"]
    assert tables["encoder"].notes[-1].startswith("none is left out")


def test_experiments_share_the_cache(monkeypatch):
    monkeypatch.setenv("PERDUCER_CACHE", "store")
    assert environment(None)["PERDUCER_CACHE"] == f"{Path.cwd()}{os.sep}store"
