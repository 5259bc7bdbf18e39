"""Checks against real recordings and other implementations. They need `../shared`, so only `.ci/run` runs them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

ROOT = Path(__file__).parents[2]
BINARY = ROOT / "target/release/tremorlab"
SHARED = ROOT.parent / "shared"
sys.path.insert(0, str(SHARED / "reference"))


def write_pen(path, time_s, x, y, pressure):
    np.savetxt(path, np.c_[time_s, x, y, pressure], "%.6f", ",", header="time_s,x_mm,y_mm,pressure", comments="")
    return path


def kernels(*arguments):
    command = ["cargo", "bench", "--quiet", "--bench", "kernels", "--", *map(str, arguments)]
    return json.loads(subprocess.check_output(command, cwd=ROOT))


@pytest.fixture
def data():
    return SHARED / "data"


@pytest.fixture
def tremorlab(tmp_path, monkeypatch):
    """Runs the binary on a registry of its own, and gives the JSON objects that it prints."""
    (tmp_path / "password").write_text("a long password")
    monkeypatch.setenv("TREMORLAB_USER", "admin")
    monkeypatch.setenv("TREMORLAB_PASSWORD_FILE", str(tmp_path / "password"))
    monkeypatch.setenv("TREMORLAB_HOME", str(tmp_path / "home"))

    def run(*arguments):
        command = [BINARY, "--json", *map(str, arguments)]
        return [json.loads(line) for line in subprocess.check_output(command).splitlines()]

    return run


def uci_spirals(tremorlab, data):
    """Files each person's first spiral, and gives the curves of those that can be learnt from."""
    tremorlab("init")
    rows = []
    for path in sorted(data.glob("uci-spiral-tablet/**/*.txt")):
        tremorlab("patient", "add", "--id", path.stem, "--name", path.stem, "--group", path.parent.name)
        options = [path, "--task", "spiral", "--part", 0]
        (filed,) = tremorlab("import", *options, "--patient", path.stem, "--side", "right")
        if filed["quality"]["verdict"] != "retake":
            rows += tremorlab("analyze", *options, "--curves")
    radius, residue = (np.array([row[curve] for row in rows]) for curve in ("radius", "residue"))
    return {"radius": radius, "residue": residue, "both": np.c_[radius, residue]}


def spiral_pipelines():
    learners = {
        "svm": SVC(gamma=0.1),
        "knn": KNeighborsClassifier(5),
        "lda": LinearDiscriminantAnalysis(),
        "forest": RandomForestClassifier(random_state=0),
    }
    return {name: make_pipeline(PCA(0.95), LinearDiscriminantAnalysis(), last) for name, last in learners.items()}
