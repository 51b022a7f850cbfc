import json
import subprocess
from pathlib import Path

import pytest
import yaml

from perducer_core import __version__
from perducer_core.cli.project import create, upgrade
from perducer_core.core.errors import PerDucerError
from perducer_core.core.project import RECORD, ProjectRecord
from perducer_core.core.settings import load_settings
from tests.processes import finish, start

CHECKOUT = Path(__file__).parents[3]
TRAIN, SEED = "stages/train.py", "stages/seed.py"
NEW = {name: (CHECKOUT / name).read_text() for name in (TRAIN, SEED, "dvc.yaml", "params.yaml")}
FIRST_PARAMS = CHECKOUT / "tests/released/params_0.1.0.yaml"


def mismatch(root):
    return ProjectRecord.read(root).mismatch()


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
    assert f"0.1.5, but {__version__} is installed. Run `perducer init --upgrade`" in mismatch(root)
    write(root, {"stages/mine.py": "mine", "data/raw/sample/news.tsv": "mine"})
    assert "changed in: +k." in upgrade(root)[1]
    assert [(root / name).read_text() for name in (TRAIN, SEED)] == [NEW[TRAIN], NEW[SEED]]
    assert not (root / "stages/retired.py").exists()
    assert git(root, "status", "--porcelain") == " M data/raw/sample/news.tsv\n?? stages/mine.py\n"
    assert mismatch(root) is None
    assert "already has" in upgrade(root)[0]
    (root / TRAIN).unlink()
    assert upgrade(root) and (root / TRAIN).read_text() == NEW[TRAIN]


def test_an_edit_to_a_file_that_the_release_did_not_change_is_kept(root, released_as, git, write):
    released_as("0.1.5")
    kept, params = "prompts/two_shot.jinja", (root / "params.yaml").read_text() + "# mine\n"
    write(root, {kept: "Mine", "params.yaml": params})
    assert f"edits to {kept} are kept" in "\n".join(upgrade(root))
    assert ((root / kept).read_text(), (root / "params.yaml").read_text()) == ("Mine", params + "k: 10\n")
    assert git(root, "diff", "--name-only").split() == ["params.yaml", kept]


@pytest.mark.release
@pytest.mark.parametrize(
    ("commit", "module"), [("3caa245", "project"), ("b1a2d31", "project"), ("28e0d1f", "cli.project")]
)
def test_a_real_project_of_each_release_runs(root, tmp_path, git, write, commit, module):
    try:
        git(
            tmp_path,
            "-c",
            "safe.directory=*",
            "clone",
            "--no-checkout",
            CHECKOUT,
            source := tmp_path / "source",
        )
        git(source, "checkout", commit)
    except subprocess.CalledProcessError:
        pytest.skip("this copy lacks the project's git history")
    script = f"import pathlib, sys\nfrom perducer_core.{module}.create import create\n"
    write(source, {"make.py": f"{script}create(pathlib.Path(sys.argv[1]))"})
    finish(start(f"python -m make {(root := tmp_path / 'made')}", source, PYTHONPATH=""))
    upgrade(root)
    assert not list(root.glob("perducer_core/**/*.py")) and git(root, "status", "--porcelain") == ""
    finish(start("dvc repro build_uig", root, PERDUCER_CACHE=str(tmp_path), DVC_SITE_CACHE_DIR=str(tmp_path)))
    assert (root / "data/artifacts/uig/task.json").exists()


def test_edits_that_clash_are_saved_and_named(root, released_as, write, snapshot):
    released_as("0.1.5")
    mine = {"stages/retired.py": "# still used", SEED: "# my own", TRAIN: f"# mine\n{NEW[TRAIN]}"}
    write(root, mine | {"saved-edits/0.1.5-1/earlier": "saved before"})
    assert [note.split()[3] for note in upgrade(root) if "NO LONGER IN USE" in note] == list(mine)
    assert {name: (root / "saved-edits/0.1.5-2" / name).read_text() for name in mine} == mine
    assert ((root / TRAIN).read_text(), (root / SEED).read_text()) == (NEW[TRAIN], NEW[SEED])


def test_a_downgrade_is_refused(root, released_as):
    released_as("0.10.0")
    assert "Install 0.10.0" in mismatch(root)
    with pytest.raises(PerDucerError, match="Nothing was changed"):
        upgrade(root)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (RECORD, "<<<<<<<", "damaged"),
        (RECORD, '{"format_version": 3}', "a later PerDucer"),
        (RECORD, '{"format_version": 2, "version": "0.4.0", "files": {"../theirs": ""}}', "damaged"),
        ("params.yaml", "k: [", "not valid YAML"),
    ],
)
def test_damaged_files_get_a_message(root, write, name, text, message):
    create(root)
    write(root, {name: text})
    with pytest.raises(PerDucerError, match=message):
        upgrade(root)


def test_another_folder_is_refused(root):
    with pytest.raises(PerDucerError, match="leave out --upgrade"):
        upgrade(root)


@pytest.mark.slow
def test_a_clones_first_parameters_gain_what_they_lack_and_keep_the_rest(root, git, write):
    write(root, NEW | {"perducer_core/__init__.py": ""})
    git(root, "init")
    git(root, "add", ".")
    git(root, "commit", "-m", "The release")
    mine = FIRST_PARAMS.read_text().replace("k: 10", "k: 7  # tuned").replace("  full:", "  ours:")
    (path := root / "params.yaml").write_text(mine)
    with pytest.raises(PerDucerError, match="run `perducer init --upgrade`"):
        load_settings(path)

    changes, advice = upgrade(root)
    assert {"-steering", "+augment.contrast", "+profiles.ours.writing"} <= set(
        changes.replace(",", "").split()
    )
    assert "git pull" in advice and "k: 7  # tuned" in path.read_text()
    before, after = yaml.safe_load(mine), load_settings(path)
    assert (after.k, after.summarizer, after.active.training.epochs) == (7, "flan_t5", 6)
    assert [after.profiles[name].writing for name in ("ours", "paper")] == ["variants", "direct"]
    assert yaml.safe_load(path.read_text())["datasets"] == before["datasets"]
    assert all(after.summarizer_of(entry) for entry in after.systems.values()) and "gtp" in after.trained
    assert upgrade(root) == [advice]
