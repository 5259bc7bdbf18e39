"""Paper spirals and wearables' files from real people. `benches/validation` has the figures that have a baseline."""

import subprocess

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

PAPER = ("--task", "paper-spiral")


def spread(result):
    return result["measures"]["orientation_sd_deg"]


def test_a_black_guide_is_removed(tremorlab, data):
    names = ["S5", "S10", "S6", "S3", "S11", "S13"]
    results = tremorlab("analyze", *(data / f"khan-paper-spirals/{name}.png" for name in names), *PAPER)
    print([round(spread(result), 1) for result in results])
    assert spread(results[0]) < spread(results[1]) < spread(results[2])
    assert all("guide was left out" in " ".join(result["quality"]["reasons"]) for result in results)


def test_every_picture_format_gives_one_answer(tremorlab, tmp_path):
    tremorlab("simulate", *PAPER, "--tremor-mm", 3, "-o", tmp_path / "a.png")
    page, upright = Image.open(tmp_path / "a.png"), Image.Exif()
    upright[0x112] = 6
    page.convert("RGB").rotate(90, expand=True).save(tmp_path / "a.jpg", exif=upright)
    page.convert("RGB").save(tmp_path / "a.pdf", resolution=300, save_all=True, append_images=[page])
    page.save(tmp_path / "a.tif", compression="tiff_lzw", save_all=True, append_images=[page.rotate(180)])
    page.point(lambda value: 255 * (value > 128)).convert("1").save(tmp_path / "fax.tif", compression="group4")
    results = tremorlab(
        "analyze", *(tmp_path / name for name in ("a.png", "a.jpg", "a.pdf", "a.tif", "fax.tif")), *PAPER
    )
    # A fax has no greys, so it is another scan of the drawing and not just another format.
    assert len(results) == 7 and np.ptp([*map(spread, results[:6])]) < 1 and np.ptp([*map(spread, results)]) < 1.5
    assert [result["measures"]["tremor_amplitude_mm"] for result in results] == pytest.approx([3] * 7, rel=0.15)


def test_the_printed_sheet_is_read_back(tremorlab, tmp_path):
    tremorlab("devices", "template", *PAPER, "-o", tmp_path / "sheet.pdf")
    subprocess.check_call(["pdftoppm", "-r", "200", "-png", tmp_path / "sheet.pdf", tmp_path / "sheet"])
    for name in ("sheet-1.png", "sheet-2.png"):
        page = Image.open(tmp_path / name)
        turns = np.linspace(0, 3, 20_000)
        radius_mm = 50 * turns / 3 + 2 * np.sin(2 * np.pi * 30 * turns)
        x, y = radius_mm * np.cos(2 * np.pi * turns) - 63, radius_mm * np.sin(2 * np.pi * turns) + 10
        points = np.c_[x, y] * 200 / 25.4 + np.array(page.size) / 2
        ImageDraw.Draw(page).line([*map(tuple, points)], (30, 40, 140), 4, "curve")
        page.save(tmp_path / "drawn.png")
        (result,) = tremorlab("analyze", tmp_path / "drawn.png", *PAPER)
        assert result["part"] == "left" and result["measures"]["tremor_amplitude_mm"] == pytest.approx(4, rel=0.1)


def test_wrist_tremor_agrees_with_paradigma(tremorlab, data, tmp_path):
    imu, windows = (pd.read_csv(data / f"paradigma-wrist/{name}.csv") for name in ("wrist_imu", "tremor_windows"))
    windows = windows[windows.pred_arm_at_rest == 1]
    for start in windows.start_s:
        imu[imu.t.between(start, start + 4)].to_csv(tmp_path / f"{start}.csv", index=False)
    results = tremorlab("analyze", *(tmp_path / f"{start}.csv" for start in windows.start_s), "--task", "rest-tremor")
    hz = np.array([result["measures"]["tremor_frequency_hz"] for result in results], float)
    shaking = windows.pred_tremor_checked.to_numpy() == 1
    print(np.isfinite(hz[shaking]).sum(), np.nanmedian(hz[shaking]), np.isnan(hz[~shaking]).mean())
    assert np.isfinite(hz[shaking]).mean() > 0.5 and np.isnan(hz[~shaking]).mean() > 0.5
    assert abs(np.nanmedian(hz[shaking]) - windows.freq_peak[shaking].median()) <= 0.5


def test_every_phone_file_gives_measures_or_a_reason(tremorlab, data):
    tasks = {"TREMOR": "postural-tremor", "PRONATION": "pronation", "LEG_AGILITY": "leg-agility", "GAIT": "gait"}
    for path in sorted(data.glob("pdkit-cloudupdrs/**/*.csv")):
        for task in [task for word, task in tasks.items() if word in path.name.upper()]:
            (result,) = tremorlab("analyze", path, "--task", task)
            measures, reasons = result["measures"], " ".join(result["quality"]["reasons"])
            print(path.name[:45], measures.get("count"), measures.get("frequency_hz"), reasons)
            if task == "gait" or "wrong" in path.name:
                assert "gyroscope" in reasons or "Record for longer" in reasons
            else:
                assert measures.get("count", 99) > 10 and measures["iav_m_s"] > 90
