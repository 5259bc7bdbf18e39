"""Paper spirals: NIATS patients against controls, and the order of three of Khan's drawings."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from common import Result, analyze_files, list_files
from PIL import Image
from scipy import ndimage
from sklearn.metrics import roc_auc_score

NIATS_FILE_COUNT = 102
NIATS_MIN_AUC = 0.84
# Smooth, with a fine oscillation, and with a large one.
KHAN_ORDER = ("S5", "S10", "S6")
BASELINE_NAME = "SD of Sobel orientation"


def measure_spreads_deg(paths: list[Path]) -> list[float]:
    analyses = analyze_files(paths, "paper-spiral")
    spread_by_path = {Path(analysis["file"]): analysis["measures"]["orientation_sd_deg"] for analysis in analyses}
    if len(analyses) != len(paths):
        raise ValueError(f"{len(paths)} pictures gave {len(analyses)} spirals")
    return [spread_by_path[path] for path in paths]


def compute_baseline_deg(path: Path) -> float:
    """The SD of the gradient's angle from the ray through the ink's centroid, at the ink's pixels."""
    grey = ndimage.gaussian_filter(np.asarray(Image.open(path).convert("L"), dtype=float), 1)
    rows, columns = np.nonzero(grey < (np.median(grey) + np.quantile(grey, 0.01)) / 2)
    gradient_angle = np.arctan2(ndimage.sobel(grey, 0), ndimage.sobel(grey, 1))[rows, columns]
    ray_angle = np.arctan2(rows - rows.mean(), columns - columns.mean())
    return float(np.std((np.degrees(gradient_angle - ray_angle) + 90) % 180 - 90))


def compute_smallest_step(values: list[float]) -> float:
    return min(later - earlier for earlier, later in pairwise(values))


def validate() -> list[Result]:
    niats_paths = list_files("niats-spirals/spiral/*/*/*.png", NIATS_FILE_COUNT)
    is_patient = [path.parent.name == "parkinson" for path in niats_paths]
    khan_paths = [list_files(f"khan-paper-spirals/{name}.png", 1)[0] for name in KHAN_ORDER]
    return [
        Result(
            data_set="niats-spirals",
            metric="AUC of orientation_sd_deg, Parkinson's disease against healthy",
            file_count=len(niats_paths),
            value=float(roc_auc_score(is_patient, measure_spreads_deg(niats_paths))),
            baseline_name=BASELINE_NAME,
            baseline_value=float(roc_auc_score(is_patient, [compute_baseline_deg(path) for path in niats_paths])),
            minimum=NIATS_MIN_AUC,
        ),
        Result(
            data_set="khan-paper-spirals",
            metric=f"Smallest step of orientation_sd_deg in {' < '.join(KHAN_ORDER)}",
            file_count=len(khan_paths),
            value=compute_smallest_step(measure_spreads_deg(khan_paths)),
            baseline_name=BASELINE_NAME,
            baseline_value=compute_smallest_step([compute_baseline_deg(path) for path in khan_paths]),
            # A smaller difference can come from the scanner or the pen alone.
            minimum=1.5,
        ),
    ]
