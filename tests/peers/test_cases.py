"""Synthetic files from an independent generator, each with a planted value or a fault."""

import pytest
from conftest import SHARED

SIGNALS = SHARED / "cases/signals"
AMPLITUDE, FREQUENCY, SECONDARY = "tremor_amplitude_mm", "tremor_frequency_hz", "secondary_frequency_hz"


@pytest.mark.parametrize(
    ("name", "task", "expected"),
    [
        ("pen_slow_irregular_tremor.csv", "spiral", {"band_amplitude_mm": 1.5}),
        ("pen_two_tremors.csv", "circle", {AMPLITUDE: 10, FREQUENCY: 4.4, SECONDARY: 5.8}),
        ("pen_5_and_10hz.csv", "circle", {AMPLITUDE: 3, FREQUENCY: 10, SECONDARY: 5}),
        ("pen_fast_no_tremor.csv", "circle", {AMPLITUDE: None, "estimated_grade": 0}),
        ("pen_time_tenths.csv", "circle", {AMPLITUDE: 3}),
        ("imu_16hz_with_8hz.csv", "postural-tremor", {AMPLITUDE: 2, FREQUENCY: 16, SECONDARY: 8}),
        ("imu_16hz.csv", "postural-tremor", {"band_amplitude_mm": 2, FREQUENCY: 16}),
        ("imu_1.5hz.csv", "postural-tremor", {"band_amplitude_mm": 8, FREQUENCY: 1.5}),
        ("tracker_brisk_taps_30hz.csv", "finger-tap", {"count": 36, "amplitude_mm": 100}),
        ("tracker_brisk_taps_60hz.csv", "finger-tap", {"count": 36, "amplitude_mm": 100}),
    ],
)
def test_planted_values_are_measured(tremorlab, name, task, expected):
    (result,) = tremorlab("analyze", SIGNALS / name, "--task", task)
    for measure, value in expected.items():
        assert result["measures"][measure] == (None if value is None else pytest.approx(value, rel=0.1)), measure
    assert result["measures"].get("count") == expected.get("count")
    assert result["quality"]["verdict"] != "retake"


@pytest.mark.parametrize(
    ("name", "task", "code"),
    [
        ("spiral_20x.csv", "spiral", "implausible_size"),
        ("imu_clipped_filtered.csv", "rest-tremor", "sensor_clipped"),
        ("finger_tap_no_tremor.csv", "rest-tremor", "repeated_movement"),
        ("rest_tremor_15mm.csv", "finger-tap", "tremor_instead_of_movement"),
    ],
)
def test_the_verdict_names_the_true_cause(tremorlab, name, task, code):
    (result,) = tremorlab("analyze", SIGNALS / name, "--task", task)
    assert (result["quality"]["verdict"], result["quality"]["codes"][0]) == ("retake", code)


def test_a_guide_does_not_move_a_blue_lines_measure(tremorlab):
    paths = [SIGNALS / "blue_over_guide.jpg", SIGNALS / "blue_without_guide.jpg"]
    guided, alone = (one["measures"] for one in tremorlab("analyze", *paths, "--task", "paper-spiral"))
    assert guided["orientation_sd_deg"] == pytest.approx(alone["orientation_sd_deg"], abs=1.5)
