"""Tiny learnable tasks. As a script: toy.py FOLDER DECODERS [UPDATE AT WHICH TO BE KILLED]."""

import json
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from perducer_core.core import ranks
from perducer_core.model.batches import Candidates, Clicks, Example, ExampleStore, Target
from perducer_core.model.network import Network, NetworkConfig
from perducer_core.model.training import loop
from perducer_core.model.training import train_network as training
from perducer_core.model.training.train_network import Schedule

# Each text's node is one of four, and its meaning is its own.
MEANINGS = np.random.default_rng(0).normal(size=(64, 3))
EMBEDDINGS = np.hstack([np.tile(np.eye(4), (16, 1)), MEANINGS]).astype("f2")
TABLE = torch.from_numpy(EMBEDDINGS)
VOCABULARY = NetworkConfig(
    "c_mega", "vocabulary", node_dim=4, width=8, max_steps=64, dropout=0.1, vocabulary_size=4
)
DOCUMENT = replace(
    VOCABULARY,
    decoder="document",
    sentence_dim=3,
    features=(2, 1, 1),
    state_weight=0.1,
    typical_article=(0, 0, 0),
    topics=3,
)
CONFIGS = {"vocabulary": VOCABULARY, "document": DOCUMENT}
SCHEDULE = Schedule(
    epochs=24,
    batch_size=8,
    learning_rate=0.02,
    weight_decay=0.01,
    position_weight=0.5,
    averaging=0.5,
    seed=0,
    click_weight=1,
)


def candidates(rng, count, support=(5, 5)):
    shapes = [(count, 2), (count, 1), (count, 1), (count, 3)]
    return Candidates(*(rng.normal(size=shape).astype("f4") for shape in shapes), np.array(support, "f4"))


def examples(config, count, *, seed, flipped=False, longest=6):
    """The gold phrase is the query's node; the kept candidates are those the summaries favour."""
    rng, made = np.random.default_rng(seed), []
    for _ in range(count):
        steps = int(rng.integers(2, longest + 1))
        nodes, targets = rng.integers(64, size=steps + 1), []
        for step in range(steps - 1, 0, -7):
            if config.decoder == "vocabulary":
                targets.insert(0, Target(step, None, (nodes[step + 1 : step + 2] + flipped) % 4))
            else:
                found = candidates(rng, int(rng.integers(3, 8)))
                targets.insert(0, Target(step, found, ((found.summaries[:, 0] > 0) ^ flipped).astype("f4")))
        example = Example(nodes, rng.integers(4, size=steps), targets)
        clicks = Clicks(np.array([steps - 1]), np.array([max(1, steps - 2)]), np.ones(1, "f4"))
        made.append(example._replace(clicks=clicks) if config.topics and not flipped else example)
    return made


def collate(examples, table=TABLE, **options):
    return ExampleStore(examples, table).batch(np.arange(len(examples)), **options)


def random_network(config):
    torch.manual_seed(0)
    network = Network(config).eval()
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    return network


def brief_run(config, **options):
    """Three epochs of batches of 5, 5 and 1, which two processes share as 3 + 2, 3 + 2 and 1 + 0."""
    data = examples(config, 11, seed=0, longest=30), examples(config, 33, seed=1, flipped=True)
    return training.train(config, EMBEDDINGS, *data, replace(SCHEDULE, epochs=3, batch_size=5), **options)


def main(folder, decoders, fatal_update=None):
    def progress(updates):
        for update in updates:
            if str(update) == fatal_update:
                os.kill(os.getpid(), signal.SIGKILL)
            yield update

    loop.CHECKPOINT_SECONDS = 0
    if "RANK" in os.environ:
        rank = int(os.environ["RANK"])
        torch.distributed.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=2)
    for decoder in decoders.split(","):
        own = Path(folder, f"{decoder}-{ranks.rank()}")
        network, curve = brief_run(CONFIGS[decoder], checkpoint=own / "checkpoint", progress=progress)
        network.save(own)
        (own / "curve.json").write_text(json.dumps(curve))
    if "RANK" in os.environ:
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
