"""docs/extending.md, applied to a copy of the library. As a script, it runs in that copy."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs/extending.md"
BODY = "The ferry stops for the winter. Repairs will cost the harbour board dearly. Pupils move to a hostel."


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.M | re.S)


def new_files():
    return {block.partition("\n")[0].removeprefix("# "): block for block in blocks("python")}


def edited(text, changes):
    """Each change is anchored by one line's start, so that edits around it, or later in it, do not matter."""
    for change in changes.split("@@\n"):
        lines = change.splitlines()
        [anchor] = [line[1:].removesuffix("...") for line in lines if line[0] != "+"]
        [found] = re.finditer(f"^{re.escape(anchor)}(.*)", text, re.M)
        kept = (re.sub(r"\.\.\.$", "\0", line[1:]) for line in lines if line[0] != "-")
        text = text[: found.start()] + "\n".join(kept).replace("\0", found[1]) + text[found.end() :]
    return text


@pytest.fixture(scope="module")
def results(tmp_path_factory, hollow_model):
    project = tmp_path_factory.mktemp("project")
    shutil.copytree(ROOT / "perducer_core", project / "perducer_core")
    shutil.copy(ROOT / "tests/params_v1.yaml", project / "params.yaml")
    shutil.copy(ROOT / "tests/model/toy.py", project)
    shutil.copy(__file__, project / "script.py")
    hollow_model(project / "hollow", {})
    for path, code in new_files().items():
        (project / path).write_text(code, encoding="utf-8")
    for path, changes in re.findall(r"^--- (\S+)\n((?:(?!---).*\n)+)", "".join(blocks("diff")), re.M):
        file = project / path
        file.write_text(edited(file.read_text(encoding="utf-8"), changes), encoding="utf-8")

    values = yaml.safe_load((project / "params.yaml").read_bytes())
    values |= dict(re.findall(r"-S (\w+)=(\w+)", "".join(blocks("sh"))))
    values["embedders"]["english"] = values["profiles"]["quick"]["promptrank_model"] = "hollow"
    (project / "params.yaml").write_text(yaml.safe_dump(values))
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=project, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_summarizer_follows_its_cues(results):
    assert results["replies"] == [
        ["The ferry stops for", None],
        ["cost the harbour board", None],
        ["Too short", None],
        ["", "empty"],
    ]


def test_the_encoder_learns(results):
    first, last = results["losses"]
    assert last < 0.5 * first


def test_both_are_exported_and_the_encoder_loads_and_continues_a_history(results):
    assert results["exported"] == ["snippet", "GRUEncoder"]
    assert results["difference"] < 1e-5


@pytest.mark.parametrize(("folder", "importer"), [("summarizers", "load.py"), ("model", "network.py")])
def test_the_page_names_the_stages_that_would_miss_a_new_file(folder, importer):
    stages = yaml.safe_load((ROOT / "dvc.yaml").read_bytes())["stages"]
    deps = {name: stage.get("do", stage)["deps"] for name, stage in stages.items()}
    by_file = {name for name in stages if f"perducer_core/{folder}/{importer}" in deps[name]}
    [advice] = re.findall(rf"^\| A file in `{folder}/` \|(.*)", PAGE.read_text(encoding="utf-8"), re.M)
    assert by_file == {name for name in stages if f"`{name}`" in advice}


def main():
    from dataclasses import replace

    import torch
    import toy

    from perducer_core import tables
    from perducer_core.model.network import Network
    from perducer_core.model.training import train
    from perducer_core.serving.export import Trained, export_model
    from perducer_core.serving.manifest import NETWORK, Manifest
    from perducer_core.settings import DatasetSettings, load_settings
    from perducer_core.summarizers.base import Request
    from perducer_core.summarizers.load import decoding_of, open_summarizer
    from perducer_core.task import Task

    settings, task = load_settings(Path("params.yaml")), Task.of("pens", DatasetSettings(words=4))
    summarizer = open_summarizer(settings.summarizers[settings.summarizer], decoding_of(settings, task))
    asked = [(BODY, ()), (BODY, ("harbour board", "hostel")), ("Too short", ("ferry",)), ("", ())]
    replies = summarizer.write([Request("", body, cues) for body, cues in asked])

    config = replace(toy.VOCABULARY, encoder=settings.encoder)
    data = toy.examples(config, 48, seed=0), toy.examples(config, 16, seed=1)
    network, curve = train(config, toy.EMBEDDINGS, *data, toy.SCHEDULE)
    network.cpu().save(Path("trained"))
    empty = tables.VOCABULARY.to_frame(), tables.KEPT_WORDS.to_frame()
    export_model(Trained(settings, {}, task, 0, Path("trained"), *empty), export := Path("export"))

    loaded = Network.load(export / NETWORK).encoder
    nodes, actions = torch.randn(2, 7, 4), torch.randint(4, (2, 6))
    start, state = loaded(nodes[:, :4], actions[:, :3])
    in_parts = torch.cat([start, loaded(nodes[:, 3:], actions[:, 3:], state)[0]], dim=1)
    found = {
        "replies": [(reply.text, reply.fault) for reply in replies],
        "losses": [curve[0].validation_loss, curve[-1].validation_loss],
        "exported": [Manifest.read(export).writing.backend, type(loaded).__name__],
        "difference": (in_parts - network.encoder(nodes, actions)[0]).abs().max().item(),
    }
    print(json.dumps(found))


if __name__ == "__main__":
    main()
