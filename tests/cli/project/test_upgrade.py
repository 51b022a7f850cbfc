import json
import subprocess
from pathlib import Path

import pytest
import yaml

from perducer_core import __version__
from perducer_core.cli.project.create import create
from perducer_core.cli.project.files import CODE, Git, release_files
from perducer_core.cli.project.upgrade import upgrade, with_needed_keys
from perducer_core.core.errors import PerDucerError
from perducer_core.core.project import RECORD, version_mismatch
from perducer_core.core.settings import load_settings
from tests.processes import finish, start

CHECKOUT = Path(__file__).parents[3]
INIT, TRAIN, SEED = "perducer_core/__init__.py", "stages/train.py", "stages/seed.py"
NEW = {name: content.decode() for name, content in release_files(CODE).items() if not name.endswith(".png")}


@pytest.fixture
def released_as(root, git, write):
    """A project as another release made it: without stages/seed.py or `k`, and with other files changed."""

    def make(version):
        create(root)
        files = {
            TRAIN: f"# old\n{NEW[TRAIN]}",
            "stages/retired.py": "# retired\n",
        }
        params = (root / "params.yaml").read_text().splitlines(keepends=True)
        write(root, files | {"params.yaml": "".join(line for line in params if not line.startswith("k:"))})
        (root / SEED).unlink()
        hashes = json.loads((root / RECORD).read_text())["files"]
        hashes |= {name: git(root, "hash-object", name).strip() for name in files}
        del hashes[SEED]
        write(root, {RECORD: json.dumps({"format_version": 1, "version": version, "files": hashes})})
        git(root, "add", ".")
        git(root, "commit", "-m", "Another release")

    return make


def test_unedited_code_is_replaced_added_and_removed(root, released_as, git, write):
    released_as("0.1.5")
    assert f"0.1.5, but {__version__} is installed. Run `perducer init --upgrade`" in version_mismatch(
        root / "data/raw"
    )
    write(root, {"stages/mine.py": "mine", "data/raw/sample/news.tsv": "mine"})
    assert "gained: k." in upgrade(root)[1]
    assert [(root / name).read_text() for name in (TRAIN, SEED)] == [NEW[TRAIN], NEW[SEED]]
    assert not (root / "stages/retired.py").exists()
    assert git(root, "status", "--porcelain") == " M data/raw/sample/news.tsv\n?? stages/mine.py\n"
    assert version_mismatch(root) is None
    assert "already has" in upgrade(root)[0]


def test_an_edit_to_a_file_that_the_release_did_not_change_is_kept(root, released_as, git, write):
    released_as("0.1.5")
    kept, params = "prompts/two_shot.jinja", (root / "params.yaml").read_text() + "# mine\n"
    write(root, {kept: "Mine", "params.yaml": params})
    assert f"did not change these files:\n  {kept}" in "\n".join(upgrade(root))
    assert ((root / kept).read_text(), (root / "params.yaml").read_text()) == ("Mine", params + "k: 10\n")
    assert git(root, "diff", "--name-only").split() == ["params.yaml", kept]


@pytest.mark.release
@pytest.mark.parametrize(
    ("version", "commit"), [("0.1.0", "86d3ddb"), ("0.2.0", "3caa245"), ("0.3.0", "b1a2d31")]
)
def test_a_real_project_of_each_release_loses_its_library_and_runs(
    root, tmp_path, git, write, version, commit
):
    # 0.1.0 had no `init`, and was used as a clone.
    source = root if version == "0.1.0" else tmp_path / "source"
    try:
        git(tmp_path, "-c", "safe.directory=*", "clone", "--no-checkout", CHECKOUT, source)
        git(source, "checkout", commit)
    except subprocess.CalledProcessError:
        pytest.skip("this copy lacks the project's git history")
    if source != root:
        finish(start(f"python -m perducer_init {tmp_path / 'made'}", write_init(source), PYTHONPATH=""))
        root = tmp_path / "made"
    mine = {"perducer_core/summarizers/snippet.py": "# mine", "perducer_core/settings.py": "# edited"}
    write(root, mine)
    assert f"{version}, but" in version_mismatch(root)
    said = "\n".join(upgrade(root))
    assert "by its import path" in said and not (root / "perducer_core").exists()
    assert {name: (root / f"saved-edits/{version}-1" / name).read_text() for name in mine} == mine
    assert git(root, "status", "--porcelain") == "?? saved-edits/\n"
    finish(start("dvc repro build_uig", root, PERDUCER_CACHE=str(tmp_path), DVC_SITE_CACHE_DIR=str(tmp_path)))
    assert (root / "data/artifacts/uig/task.json").exists()


def write_init(source):
    """A script beside an earlier release's source, which therefore runs that release."""
    (source / "perducer_init.py").write_text(
        "import pathlib, sys\nfrom perducer_core.project.create import create\n"
        "create(pathlib.Path(sys.argv[1]))"
    )
    return source


def test_edits_that_clash_are_saved_and_named(root, released_as, write, snapshot):
    released_as("0.1.5")
    mine = {"stages/retired.py": "# still used", SEED: "# my own", TRAIN: f"# mine\n{NEW[TRAIN]}"}
    write(root, mine | {"saved-edits/0.1.5-1/earlier": "saved before"})
    (note,) = [note for note in upgrade(root) if "NO LONGER IN USE" in note]
    assert note.split("\n  ")[1:] == list(mine)
    assert {name: (root / "saved-edits/0.1.5-2" / name).read_text() for name in mine} == mine
    assert ((root / TRAIN).read_text(), (root / SEED).read_text()) == (NEW[TRAIN], NEW[SEED])


def test_a_downgrade_is_refused(root, released_as):
    released_as("0.10.0")
    assert "Install 0.10.0" in version_mismatch(root / "data/raw")
    with pytest.raises(PerDucerError, match="newer than the installed"):
        upgrade(root)


def test_a_failure_changes_nothing(root, released_as, git, write, snapshot, refuse_commits):
    released_as("0.1.5")
    write(root, {SEED: "# my own"})
    refuse_commits(root)
    before = snapshot(root), git(root, "status", "--porcelain")
    with pytest.raises(PerDucerError, match="not today"):
        upgrade(root)
    assert (snapshot(root), git(root, "status", "--porcelain")) == before


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (RECORD, "<<<<<<<", "damaged"),
        (RECORD, '{"format_version": 3}', "a later PerDucer"),
        ("params.yaml", "k: [", "not valid YAML"),
    ],
)
def test_damaged_files_get_a_message(root, write, name, text, message):
    create(root)
    write(root, {name: text})
    with pytest.raises(PerDucerError, match=message):
        upgrade(root)


def test_other_folders_are_refused(root, write):
    with pytest.raises(PerDucerError, match="leave out --upgrade"):
        upgrade(root)
    write(root, {INIT: (CHECKOUT / INIT).read_text(), "dvc.yaml": ""})
    for clone in (root, CHECKOUT):
        with pytest.raises(PerDucerError, match="git pull"):
            upgrade(clone)


def test_params_gain_only_what_the_pipeline_needs(tmp_path):
    pipeline = """
    stages:
      train: {cmd: "train ${workers}", params: [k, "profiles.${profile}.precision"]}
      rival: {foreach: "${rivals}", do: {cmd: "run ${item}", params: [augment.gap]}}
    """
    defaults = """
    {k: 10, profile: quick, workers: 1, rivals: [], unneeded: 1, augment: {gap: 25, unneeded: 1},
     profiles: {quick: {precision: int8}, full: {precision: auto}, paper: {precision: auto}}}
    """
    mine = """\
k: 15        # tuned
profile: 'full'
augment:
  measures:
    - bertscore

# Ours
profiles:
  full:
    rate: 0.0003
  mine:
    rate: 0.00001
"""
    (path := tmp_path / "params.yaml").write_text(mine)
    content, keys = with_needed_keys(path, pipeline=pipeline.encode(), defaults=defaults.encode())
    assert keys == ["workers", "rivals", "profiles.full.precision", "profiles.mine.precision", "augment.gap"]
    assert content.decode() == (
        mine.replace("augment:\n", "augment:\n  gap: 25\n")
        .replace("full:\n", "full:\n    precision: auto\n")
        .replace("mine:\n", "mine:\n    precision: int8\n")
        + "workers: 1\nrivals: []\n"
    )


@pytest.mark.parametrize("released", ["0.1.0", "0.2.0", "0.3.0"])
def test_released_parameters_gain_the_baselines_and_keep_their_values(released, tmp_path):
    old, path = CHECKOUT / f"tests/released/params_{released}.yaml", tmp_path / "params.yaml"
    defaults = (CHECKOUT / "params.yaml").read_bytes()
    path.write_bytes(with_needed_keys(old, pipeline=NEW["dvc.yaml"].encode(), defaults=defaults)[0])
    before, after = load_settings(old), load_settings(path)
    new = dict.fromkeys(["systems", "trained", "summarizers"], True) | {
        "profiles": {"__all__": {"writing", "history_words"}}
    }
    assert [each.writing for each in after.profiles.values()] == ["variants", "variants", "direct"]
    assert after.model_dump(exclude=new) == before.model_dump(exclude=new)
    assert before.summarizers.items() <= after.summarizers.items()
    assert {"served", "zephyr_7b"} <= after.summarizers.keys()
    assert {"two_shot", "gtp"} <= after.systems.keys() | after.trained.keys()
    assert all(after.summarizer_of(entry) for entry in after.systems.values())


def test_a_clone_of_the_source_can_keep_its_released_parameters(root, git, write, monkeypatch):
    write(root, {"dvc.yaml": NEW["dvc.yaml"], "params.yaml": (CHECKOUT / "params.yaml").read_text()})
    git(root, "init")
    Git(root).commit(["dvc.yaml", "params.yaml"], "The release")
    write(
        root,
        {"params.yaml": (CHECKOUT / "tests/released/params_0.2.0.yaml").read_text().replace("k: 10", "k: 7")},
    )
    Git(root).commit(["params.yaml"], "My parameters")
    monkeypatch.setattr("perducer_core.cli.project.upgrade.PACKAGE", root.resolve() / "perducer_core")
    assert "gained: compare, rivals, outside" in upgrade(root)[0]
    assert yaml.safe_load((root / "params.yaml").read_text()).items() >= {"k": 7, "rivals": []}.items()
