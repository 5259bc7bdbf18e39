import csv
import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from PIL import Image
from sklearn.linear_model import Lasso
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def test_every_pen_file_gives_measures_or_a_reason(tremorlab, data):
    files = [*data.glob("uci-spiral-tablet/*_dataset/*/*.txt"), *data.glob("bdalab-pahaw-examples/**/*.svc")]
    results = tremorlab("analyze", "--task", "spiral", *files)
    assert len(files) > 150 and {result["file"] for result in results} == set(map(str, files))
    for result in results:
        assert {name for name, value in result["measures"].items() if value is None} == set(result["absent"])
        assert result["quality"]["verdict"] == "good" or result["quality"]["reasons"]
        if "uci" in result["file"] and result["task"] == "spiral":
            assert result["quality"]["verdict"] != "retake"
        if "control" in result["file"]:
            assert result["measures"]["tremor_frequency_hz"] is None


def test_the_shaking_circles_show_the_frequency_of_a_plain_periodogram(tremorlab, data):
    (file,) = data.glob("uci-spiral-tablet/**/H_p000-0043.txt")
    rows = np.loadtxt(file, delimiter=";")
    rows = rows[(rows[:, 6] == 2) & (rows[:, 3] > 0)]
    hz = np.fft.rfftfreq(len(rows) - 1, np.diff(rows[:, 5]).mean() / 1000)
    power = (np.abs(np.fft.rfft(np.diff(rows[:, :2], axis=0), axis=0)) ** 2).sum(1) * (hz > 3)
    (result,) = tremorlab("analyze", "--task", "circle", "--part", "2", file)
    assert abs(result["measures"]["tremor_frequency_hz"] - hz[power.argmax()]) < 0.3


def read_exported_frequencies_hz(tremorlab, path):
    tremorlab("export", "--format", "csv", "-o", path)
    rows = csv.DictReader(path.read_text().splitlines())
    return [float(row["value"] or 0) for row in rows if row["variable"] == "tremor_frequency_hz"]


@pytest.mark.parametrize("registry", ["new", "format 1"])
def test_the_main_job_through_the_commands(tremorlab, data, tmp_path, monkeypatch, registry):
    if registry == "new":
        tremorlab("init")
        stored = []
    else:
        monkeypatch.setenv("TREMORLAB_USER", "boss")
        (tmp_path / "password").write_text("correct horse")
        backup = shutil.copy(ROOT / "tests/fixtures/format-1.backup", tmp_path)
        tremorlab("restore", backup, "--without-erasure-list")
        stored = read_exported_frequencies_hz(tremorlab, tmp_path / "out.csv")
    expected = []
    for index, file in enumerate(sorted(data.glob("uci-spiral-tablet/new_dataset/parkinson/*.txt"))[-6:]):
        tremorlab("patient", "add", "--id", f"N{index}", "--name", f"Marker {index}", "--consent", "research")
        importing = ["import", file, "--patient", f"N{index}", "--task", "spiral", "--side", "right"]
        assert all(filed["is_new"] for filed in tremorlab(*importing))
        assert not any(filed["is_new"] for filed in tremorlab(*importing))
        parts = [part for part in tremorlab("analyze", "--task", "spiral", file) if part["task"] == "spiral"]
        expected += [part["measures"]["tremor_frequency_hz"] or 0 for part in parts]
    assert sorted(read_exported_frequencies_hz(tremorlab, tmp_path / "out.csv")) == sorted(stored + expected)
    assert any(expected)
    assert "Marker" not in (tmp_path / "out.csv").read_text() and tremorlab("verify") == [{"faults": []}]


def test_evaluate_does_no_better_than_scikit_learn_on_unseen_patients(tremorlab, data, tmp_path):
    table = pd.read_csv(data / "uci-telemonitoring/parkinsons_updrs.csv").drop(columns="total_UPDRS")
    table.to_csv(tmp_path / "voice.csv", index=False)
    (result,) = tremorlab("evaluate", tmp_path / "voice.csv", "--target", "motor_UPDRS", "--group", "subject#")
    labels, groups = table.pop("motor_UPDRS"), table.pop("subject#")
    learner = make_pipeline(StandardScaler(), Lasso(0.5))
    predictions = cross_val_predict(learner, table, labels, groups=groups, cv=GroupKFold(5))
    assert (result["n"], result["groups"]) == (len(labels), groups.nunique())
    assert result["metrics"]["rmse"] == pytest.approx(np.sqrt(np.mean((predictions - labels) ** 2)), rel=0.1)


def test_real_captures_decode_to_the_values_in_their_comments(tremorlab, data):
    compared = 0
    for file in data.glob("hid-captures/mit/*/pen.*.hid"):
        comments = [line for line in file.read_text().splitlines() if "ReportID: 16 /" in line]
        fields = [{name.strip(): int(value) for name, value in re.findall(r"([\w ]+): +(-?\d+)", c)} for c in comments]
        expected = [one for one in fields if one["In Range"]]
        (result,) = tremorlab("devices", "inspect", file)
        assert result["area_mm"] == pytest.approx([224, 148]) and len(result["points"]) == len(expected)
        for point, one in zip(result["points"], expected, strict=True):
            assert (point["x_mm"], point["y_mm"]) == pytest.approx((one["X"] / 200, one["Y"] / 200))
            names = ["Tip Pressure", "X Tilt", "Y Tilt", "Wacom Distance", "Tip Switch"]
            counts = point["counts"]
            assert [counts["pressure"], *counts["tilt"], counts["height"], counts["is_touching"]] == [
                one[n] for n in names
            ]
            assert counts["is_eraser"] == bool(one["Eraser"] or one["Invert"])
            compared += 1
    assert compared > 2000
    (circle,) = tremorlab("analyze", "--task", "circle", *data.glob("hid-captures/mit/*/pen.pen-ccw-circle.hid"))
    assert circle["duration_s"] > 0 and circle["rate_hz"] == pytest.approx(200, abs=5)


# Active areas in millimetres: the Wacom table in `devices.md`, or else each descriptor's own listing.
AREAS_MM = {
    "dell-xps-13-9365": (293.8, 165.2), "huion-h640p": (160, 100), "huion-h950p": (221, 138),
    "huion-hs610": (254, 158.8), "huion-hs611": (258.4, 161.5), "huion-inspiroy-2-m": (221, 138),
    "wacom-cintiq-pro-16": (349.6, 198.4), "wacom-intuos-pro-l": (325.1, 203.2),
    "wacom-intuos-pro-l-3rd-gen": (349, 195), "wacom-intuos-pro-m-3rd-gen": (263, 148),
    "wacom-intuos-pro-s-3rd-gen": (187, 105), "wacom-intuos-s-2nd-gen": (152, 95), "wacom-intuos-s-3rd-gen": (152, 95),
    "wacom-intuos2-9x12": (304.8, 240.6), "wacom-intuos3-6x8": (203.2, 152.4),
    "wacom-intuos5-touch-medium": (223.5, 139.7), "wacom-movink-dth135k0c": (297.8, 169.2),
    "wacom-one-12": (256.3, 144.2), "wacom-one-13": (293.8, 165.2), "wacom-one-creative-pen-display": (294.3, 165.6),
    "wacom-one-pen-tablet-medium": (216, 135), "wacom-one-pen-tablet-medium-android-mode": (216, 135),
    "wacom-one-pen-tablet-small": (152, 95), "wacom-one-pen-tablet-small-android-mode": (152, 95),
    "wacom-wacom-one-s": (152, 95), "xp-pen-deco-l": (254, 152.4), "xp-pen-deco01-v2": (254, 158.8),
    "xp-pen-g430s": (101.6, 76.2),
}  # fmt: skip


def test_every_descriptor_gives_the_right_size_or_a_refusal(data):
    sized = set()
    for file in data.glob("hid-captures/odbl/*/*.bin"):
        usb_id = ":".join(file.name.split("_")[1:3])
        command = [ROOT / "target/release/tremorlab", "devices", "inspect", "--json", "--usb-id", usb_id, file]
        run = subprocess.run(command, capture_output=True, text=True)
        if run.returncode:
            assert run.returncode == 1 and usb_id in run.stderr
        elif area_mm := json.loads(run.stdout)["area_mm"]:
            assert area_mm == pytest.approx(AREAS_MM[file.parent.name], abs=0.1), file
            sized.add(file.parent.name)
    assert sized == set(AREAS_MM)


@pytest.mark.parametrize(("task", "size_mm"), [("circle", 130), ("small-circle", 80)])
def test_a_template_prints_at_its_true_size(tremorlab, tmp_path, task, size_mm):
    tremorlab("devices", "template", "--task", task, "-o", tmp_path / "a.pdf")
    subprocess.run(["pdftoppm", "-r", "254", "-gray", "-singlefile", tmp_path / "a.pdf", tmp_path / "a"], check=True)
    ink = np.array(Image.open(tmp_path / "a.pgm")) < 128
    rows = np.flatnonzero(ink[300:1800].any(1))
    # A pixel is 0.1 mm, and the line is 0.5 mm wide.
    assert (rows[-1] + 1 - rows[0]) / 10 - 0.5 == pytest.approx(size_mm, abs=0.2)
