"""Steps and freezing of gait in real walks, beside peak picking and the freeze index."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from common import Analysis, Result, analyze_files, list_files
from numpy.typing import NDArray
from scipy import signal

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

IPOL_RATE_HZ = 100
STANFORD_RATE_HZ = 128
GAITMAP_RATE_HZ = 204.8
GRAVITY_M_S2 = 9.80665
STEP_TOLERANCE_S = 0.1
EVENT_TOLERANCE_MS = 100
TARGET_SPECIFICITY = 0.9
# A regression bound. Two of the three walkers do not reach the target.
MIN_SPECIFICITY = 0.84
# The peak picking that the project set out to match, as measured on these files when the target was set.
REFERENCE_STEP_F1 = 0.984


def get_events(analysis: Analysis, name: str) -> Floats:
    return np.array(analysis["events"][name], dtype=float)


def compute_false_freezing_pct(analyses: list[Analysis]) -> float:
    frozen_s = sum(analysis["measures"]["freezing_time_s"] for analysis in analyses)
    return float(100 * frozen_s / sum(analysis["measures"]["walk_time_s"] for analysis in analyses))


def compute_step_f1(detections_s: list[Floats], periods_s: list[Floats]) -> float:
    """Each marked period matches at most one detection, within it or up to STEP_TOLERANCE_S after it."""
    match_count = 0
    for times_s, foot_periods_s in zip(detections_s, periods_s, strict=True):
        is_unmatched = np.ones(len(times_s), dtype=bool)
        for start_s, end_s in foot_periods_s:
            matches = np.flatnonzero(is_unmatched & (start_s <= times_s) & (times_s <= end_s + STEP_TOLERANCE_S))[:1]
            is_unmatched[matches] = False
            match_count += len(matches)
    return 2 * match_count / (sum(map(len, detections_s)) + sum(map(len, periods_s)))


def pick_swing_peaks(pitch_rate_deg_s: Floats) -> Floats:
    smoothed = signal.sosfiltfilt(signal.butter(2, 3, fs=IPOL_RATE_HZ, output="sos"), pitch_rate_deg_s)
    peaks, _ = signal.find_peaks(smoothed, height=30, distance=0.6 * IPOL_RATE_HZ)
    return np.asarray(peaks / IPOL_RATE_HZ)


def validate_ipol() -> list[Result]:
    paths = list_files("ipol-gait/*.csv", 16)
    periods_s, peaks_s, foot_paths = [], [], []
    with tempfile.TemporaryDirectory() as directory:
        for path in paths:
            table = pd.read_csv(path)
            marks = json.loads(path.with_suffix(".json").read_text())
            for side in ("Left", "Right"):
                columns = {"time_s": np.arange(len(table)) / IPOL_RATE_HZ}
                columns |= {f"acc_{axis.lower()}": GRAVITY_M_S2 * table[f"{side[0]}A{axis}"] for axis in "XYZ"}
                columns |= {f"gyr_{axis.lower()}": table[f"{side[0]}R{axis}"] for axis in "XYZ"}
                foot_paths.append(Path(directory) / f"{path.stem}-{side}.csv")
                pd.DataFrame(columns).to_csv(foot_paths[-1], index=False, float_format="%.3f")
                periods_s.append(np.array(marks[f"{side}FootActivity"]) / IPOL_RATE_HZ)
                peaks_s.append(pick_swing_peaks(table[f"{side[0]}RY"].to_numpy()))
        unordered = analyze_files(foot_paths, "gait", "--acc-unit", "m/s2", "--gyro-unit", "deg/s")
    by_name = {Path(analysis["file"]).name: analysis for analysis in unordered}
    analyses = [by_name[path.name] for path in foot_paths]
    step_f1 = compute_step_f1([get_events(analysis, "heel_strike_s") for analysis in analyses], periods_s)
    baseline_f1 = compute_step_f1(peaks_s, periods_s)
    min_f1 = max(baseline_f1, REFERENCE_STEP_F1) - 0.005
    length_count = sum(analysis["measures"]["stride_length_m"] is not None for analysis in analyses)
    false_freezing_pct = compute_false_freezing_pct(analyses)
    return [
        Result("ipol-gait", "Steps, F1", len(paths), step_f1, "Peak picking", baseline_f1, minimum=min_f1),
        Result("ipol-gait", "Feet given a stride length without gravity", len(paths), length_count, maximum=0),
        Result("ipol-gait", "False freezing, % of walking time", len(paths), false_freezing_pct, maximum=5),
    ]


@dataclass(frozen=True)
class FreezingSamples:
    """One value for each sample of each foot of one walker."""

    file_count: int
    is_labelled: Flags
    is_detected: Flags
    freeze_index: Floats


def compute_freeze_index(acceleration: Floats) -> Floats:
    """Power at 3-8 Hz over power at 0.5-3 Hz, summed over the axes, in a 4 s window centred on each sample."""
    window = 4 * STANFORD_RATE_HZ
    frequencies_hz, times_s, power = signal.spectrogram(
        acceleration.T, STANFORD_RATE_HZ, "hann", window, window - STANFORD_RATE_HZ // 4
    )
    power = power.sum(axis=0)
    freeze_power = power[(frequencies_hz >= 3) & (frequencies_hz <= 8)].sum(axis=0)
    locomotor_power = power[(frequencies_hz >= 0.5) & (frequencies_hz < 3)].sum(axis=0)
    sample_times_s = np.arange(len(acceleration)) / STANFORD_RATE_HZ
    return np.asarray(np.interp(sample_times_s, times_s, freeze_power / locomotor_power))


def load_freezing_samples(paths: list[Path]) -> FreezingSamples:
    tables = {path.name: pd.read_csv(path) for path in paths}
    analyses = analyze_files(paths, "gait", "--gyro-unit", "rad/s")
    if len(analyses) != 2 * len(paths):
        raise ValueError(f"{len(paths)} files gave {len(analyses)} parts, not one for each foot")
    labels, detections, indices = [], [], []
    for analysis in analyses:
        table = tables[Path(analysis["file"]).name]
        times_s = np.arange(len(table))[:, None] / STANFORD_RATE_HZ
        starts_s, ends_s = (get_events(analysis, name) for name in ("freezing_start_s", "freezing_end_s"))
        labels.append(table.freeze_label.to_numpy() == 1)
        detections.append(((starts_s <= times_s) & (times_s < ends_s)).any(axis=1))
        indices.append(compute_freeze_index(table.filter(regex=f"{analysis['part']}_a[xyz]$").to_numpy()))
    return FreezingSamples(len(paths), np.concatenate(labels), np.concatenate(detections), np.concatenate(indices))


def compute_rates(is_detected: Flags, is_labelled: Flags) -> tuple[float, float]:
    """Returns sensitivity and specificity."""
    return float(is_detected[is_labelled].mean()), float(1 - is_detected[~is_labelled].mean())


def validate_stanford() -> list[Result]:
    paths = list_files("stanford-fog/**/*.csv", 7)
    names = sorted({path.name.split("_")[0] for path in paths})
    walkers = {name: load_freezing_samples([path for path in paths if path.match(f"{name}_*")]) for name in names}
    results = []
    for name, walker in walkers.items():
        unfrozen = [other.freeze_index[~other.is_labelled] for other in walkers.values() if other is not walker]
        threshold = np.quantile(np.concatenate(unfrozen), TARGET_SPECIFICITY)
        sensitivity, specificity = compute_rates(walker.is_detected, walker.is_labelled)
        baseline = compute_rates(walker.freeze_index > threshold, walker.is_labelled)
        baseline_youden = sum(baseline) - 1
        rows = [
            ("sensitivity", sensitivity, baseline[0], 0.6),
            ("specificity", specificity, baseline[1], MIN_SPECIFICITY),
            ("Youden index", sensitivity + specificity - 1, baseline_youden, baseline_youden + 0.1),
        ]
        for metric, value, baseline_value, minimum in rows:
            label = f"Freezing in {name}, {metric}"
            results.append(
                Result("stanford-fog", label, walker.file_count, value, "Freeze index", baseline_value, minimum)
            )
    return results


def validate_gaitmap() -> list[Result]:
    paths = list_files("gaitmap-example/imu_sample*.csv", 2)
    (reference_path,) = list_files("gaitmap-example/stride_events_sample.csv", 1)
    reference = pd.read_csv(reference_path)
    analyses = analyze_files(paths, "gait", "--rate", str(GAITMAP_RATE_HZ))
    errors_by_part = []
    for analysis in analyses:
        strides = reference[reference.foot == analysis["part"].split("_")[0]]
        errors_s = [
            np.abs(get_events(analysis, event) - strides[[column]].to_numpy() / GAITMAP_RATE_HZ).min(axis=1)
            for event, column in (("heel_strike_s", "ic"), ("toe_off_s", "tc"))
        ]
        errors_by_part.append(1000 * np.column_stack(errors_s))
    errors_ms = np.concatenate(errors_by_part)
    matched_ms = errors_ms[errors_ms.max(axis=1) < EVENT_TOLERANCE_MS]
    name, count = "gaitmap-example", len(paths)
    return [
        Result(name, f"Strides found, of {len(reference)}", count, len(matched_ms) / count, minimum=55),
        Result(name, "Heel strike, mean error in ms", count, float(matched_ms[:, 0].mean()), maximum=13),
        Result(name, "Toe-off, mean error in ms", count, float(matched_ms[:, 1].mean()), maximum=10),
        Result(name, "False freezing, % of walking time", count, compute_false_freezing_pct(analyses), maximum=0),
    ]


def validate() -> list[Result]:
    return validate_ipol() + validate_stanford() + validate_gaitmap()
