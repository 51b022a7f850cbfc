import csv
import json

import pytest


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "raw").mkdir()
    return tmp_path / "raw"


@pytest.fixture
def write(folder):
    """Write rows into `folder`: as JSON Lines, or as CSV or TSV with CSV quoting, by the name's suffix."""

    def write_rows(name, rows):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="") as file:
            if path.suffix in (".json", ".jsonl"):
                file.writelines(json.dumps(row) + "\n" for row in rows)
            else:
                csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",").writerows(rows)
        return path

    return write_rows
