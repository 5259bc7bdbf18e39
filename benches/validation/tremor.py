"""Tremor at the wrist and on a tablet, beside plain spectral baselines."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA_DIRECTORY, Analysis, Result, analyze_files, list_files
from scipy.signal import periodogram
from sklearn.metrics import roc_auc_score

AUC_TOLERANCE = 0.02
PADS = "pads-wrist"
UCI = "uci-spiral-tablet"


def compute_acceleration_power(path: Path) -> float:
    """The power of acceleration at 3-7 Hz over three axes, from a Hann periodogram."""
    acceleration = pd.read_csv(path)[["acc_x", "acc_y", "acc_z"]].to_numpy()
    frequencies_hz, density = periodogram(acceleration, 100, "hann", axis=0)
    return float(density[(frequencies_hz >= 3) & (frequencies_hz <= 7)].sum() * frequencies_hz[1])


def read_wrists(task: str) -> pd.DataFrame:
    """One row for each of the task's files."""
    paths = list_files(f"pads-wrist/*_{task}_*.csv", 196)
    groups = pd.read_csv(DATA_DIRECTORY / "pads-wrist/subjects.csv", index_col="id").group
    table = pd.DataFrame(analysis["measures"] for analysis in analyze_files(paths, f"{task}-tremor"))
    table["person"] = [int(path.name.split("_")[0]) for path in paths]
    table["baseline"] = [compute_acceleration_power(path) for path in paths]
    return table.join(groups, on="person")


def compare_with_healthy(wrists: pd.DataFrame, group: str, metric: str) -> Result:
    selected = wrists[wrists.group.isin([group, "healthy"])]
    people = selected.groupby("person")[["group", "band_amplitude_mm", "baseline"]].max()
    auc, baseline_auc = (roc_auc_score(people.group == group, people[name]) for name in people.columns[1:])
    baseline_name = "Acceleration at 3–7 Hz"
    return Result(PADS, metric, len(selected), auc, baseline_name, baseline_auc, minimum=baseline_auc - AUC_TOLERANCE)


def validate_wrists() -> list[Result]:
    rest, posture = read_wrists("rest"), read_wrists("postural")
    both = pd.concat([rest, posture])
    healthy = both[both.group == "healthy"]
    graded_share = (healthy.groupby("person").estimated_grade.max() > 0).mean()
    visible = both[(both.group == "pd-tremor-dominant") & (both.band_amplitude_mm > 1)]
    return [
        compare_with_healthy(rest, "pd-tremor-dominant", "Tremor-dominant Parkinson's against healthy at rest, AUC"),
        compare_with_healthy(posture, "essential-tremor", "Essential tremor against healthy in posture, AUC"),
        Result(PADS, "Share of healthy people with a grade above 0", len(healthy), graded_share, maximum=0.1),
        Result(
            PADS,
            "Share of tremor-dominant recordings over 1 mm with a grade above 0",
            len(visible),
            (visible.estimated_grade > 0).mean(),
            minimum=1,
        ),
    ]


def validate_spirals() -> list[Result]:
    paths = list_files("uci-spiral-tablet/*_dataset/*/*.txt", 52)
    # The set gives no scale. Any one serves, since an AUC depends only on the order.
    analyses = [one for one in analyze_files(paths, "spiral", "--mm-per-unit", "0.25") if one["task"] == "spiral"]
    selections: dict[str, Callable[[Analysis], bool]] = {
        "the static spiral": lambda analysis: analysis["part"] == "0",
        "both spirals": lambda _: True,
    }
    results = []
    for name, is_selected in selections.items():
        selected = [analysis for analysis in analyses if is_selected(analysis)]
        is_patient = [Path(analysis["file"]).parent.name != "control" for analysis in selected]
        auc, baseline_auc = (
            roc_auc_score(is_patient, np.array([analysis["measures"][measure] for analysis in selected]))
            for measure in ("band_amplitude_mm", "ripple_log")
        )
        metric, file_count = f"Parkinson's against healthy on {name}, AUC", len({one["file"] for one in selected})
        minimum = baseline_auc - AUC_TOLERANCE
        results.append(Result(UCI, metric, file_count, auc, "`ripple_log`", baseline_auc, minimum=minimum))
    return results


def validate() -> list[Result]:
    return validate_wrists() + validate_spirals()
