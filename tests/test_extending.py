"""docs/operations.md, applied to a new project. As a script, it runs in that project."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs/operations.md"
BODY = "The ferry stops for the winter. Repairs will cost the harbour board dearly. Pupils move to a hostel."


def blocks(language):
    return re.findall(
        rf"^```{language}\n(.*?)^```",
        PAGE.read_text(encoding="utf-8").partition("## Extending")[2],
        re.M | re.S,
    )


def new_files():
    return {block.partition("\n")[0].removeprefix("# "): block for block in blocks("python")}


@pytest.fixture(scope="module")
def project(tmp_path_factory, hollow_model):
    project = tmp_path_factory.mktemp("project")
    shutil.copy(ROOT / "tests/toy.py", project)
    shutil.copy(__file__, project / "script.py")
    hollow_model(project / "hollow", {})
    for path, code in new_files().items():
        (project / path).parent.mkdir(exist_ok=True)
        (project / path).write_text(code, encoding="utf-8")
    values = yaml.safe_load((ROOT / "params.yaml").read_bytes())
    values["summarizers"] |= yaml.safe_load(*blocks("yaml"))["summarizers"]
    values |= dict(re.findall(r"-S (\w+)=(\S+)", "".join(blocks("sh"))))
    values["variants"]["checker"] = "hollow"
    values["embedders"]["english"] = values["profiles"]["quick"]["promptrank_model"] = "hollow"
    (project / "params.yaml").write_text(yaml.safe_dump(values))
    return project


@pytest.fixture(scope="module")
def results(project):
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
    assert results["exported"] == ["extensions.snippet:SnippetSummarizer", "GRUEncoder"]
    assert results["difference"] < 1e-5


def test_an_edit_changes_the_stamps_of_the_stages_that_load_it(project):
    def stamps():
        subprocess.run([sys.executable, "-m", "stages.stamp_code"], cwd=project, check=True)
        return {(path.name, path.read_text()) for path in (project / "data/artifacts/code").iterdir()}

    shutil.copytree(ROOT / "stages", project / "stages")
    before = stamps()
    with (project / "extensions/gru.py").open("a") as file:
        file.write("EDITED = True\n")
    assert {name for name, _ in stamps() - before} == {"train", "infer_keyphrases", "generate"}


def main():
    from dataclasses import replace

    import torch
    import toy

    from perducer_core.core import tables
    from perducer_core.core.settings import DatasetSettings, load_settings
    from perducer_core.core.task import Task
    from perducer_core.model.network import Network
    from perducer_core.model.training.train_network import train
    from perducer_core.serving.export import Trained, export_model
    from perducer_core.serving.manifest import NETWORK, Manifest
    from perducer_core.summarizers.base import Request
    from perducer_core.summarizers.load import decoding_of, open_summarizer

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
