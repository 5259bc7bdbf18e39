"""What the validation of every data set shares."""

import json
import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
BINARY = Path(os.environ.get("TREMORLAB_BINARY", ROOT / "target/release/tremorlab"))
DATA_DIRECTORY = Path(os.environ.get("TREMORLAB_DATA", ROOT.parent / "shared/data"))

Analysis = dict[str, Any]


@dataclass(frozen=True)
class Result:
    """One row of the table in docs/validation.md. The run fails unless `minimum <= value <= maximum`."""

    data_set: str
    metric: str
    file_count: int
    value: float
    baseline_name: str = ""
    baseline_value: float | None = None
    minimum: float = float("-inf")
    maximum: float = float("inf")


def list_files(pattern: str, expected_count: int) -> list[Path]:
    paths = sorted(DATA_DIRECTORY.glob(pattern))
    if len(paths) != expected_count:
        raise FileNotFoundError(f"{pattern} matches {len(paths)} files in {DATA_DIRECTORY}, not {expected_count}")
    return paths


def analyze_files(paths: Iterable[Path], task: str, *options: str) -> list[Analysis]:
    """Gives the JSON object of each part of each file."""
    command = [str(BINARY), "--json", "analyze", "--task", task, *options, *map(str, paths)]
    return [json.loads(line) for line in subprocess.check_output(command).splitlines()]
