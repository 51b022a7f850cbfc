"""A pipeline of no cost, whose results follow from its parameters. It logs each call to $TOY_LOG."""

import json
import os
import sys
from pathlib import Path

from ruamel.yaml import YAML

stage, params = sys.argv[1], YAML(typ="safe").load(Path("params.yaml"))
with Path(os.environ["TOY_LOG"]).open("a") as log:
    variables = {name: os.environ.get(name) for name in ("OMP_NUM_THREADS", "DVC_NO_ANALYTICS")}
    print(json.dumps({"stage": stage, "k": params["k"], "prefix": sys.prefix, **variables}), file=log)

if stage == "train":
    Path("data/artifacts").mkdir(exist_ok=True)
    Path("data/artifacts/model").write_text(Path("data/raw", params["dataset"], "level").read_text())
    sys.exit()
if str(params["k"]) == os.environ.get("TOY_FAILING_K"):
    sys.exit("the toy stage broke")
if edited := os.environ.get("TOY_EDITS"):
    Path(edited).write_text(f"0.{os.getpid()}")

import polars as pl  # noqa: E402  Training should not wait for it.

score = float(Path("data/artifacts/model").read_text()) + params["k"] / 100
results = Path("data/results")
results.mkdir(exist_ok=True)
measures = os.environ["TOY_COLUMNS"].split()
queries = {
    "query_id": [0, 1, 2, 3],
    "user_id": [*"abab"],
    "doc_id": [*"xxyy"],
    "history_length": [1, 1, 2, 2],
    **dict.fromkeys(["summary", "cues", "reference"], ""),
}
scores = pl.DataFrame(queries).with_columns(**dict.fromkeys(measures, score))
systems = [
    scores.with_columns(pl.col(measures) * scale, system=pl.lit(name))
    for name, scale in (("perducer", 1), ("generic", 0))
]
pl.concat(systems).write_parquet(results / "scores.parquet")
files = {
    "metrics": {"perducer": {"rouge_l": score}, "keyphrases": {"own": 0.4, "gain": 0.1, "lift": 0.05}},
    "details": {"systems": {"perducer": {}}, "settings": {"language": "en", "seed": 0}, "notes": []},
    "counts": {
        params[key]: {"format": "pens"} for key in ("dataset", "test_dataset") if params[key] != "none"
    },
}
for name, value in files.items():
    (results / f"{name}.json").write_text(json.dumps(value))
