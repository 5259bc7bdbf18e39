"""Times whole commands beside scikit-learn, hal-cgp, OpenCV and gaitmap, in one run, in CPU seconds.

Run from the repository's root, with the peers that `benches/run` installs:
python benches/learners_and_pictures.py [forest] [spirals] [cgp] [paper] [gait] [noise] [auto]
"""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

DATA = Path("../shared/data")
PARK = ("evaluate", DATA / "park-finger-tapping/table.csv", "--target", "rating", "--group", "subject")
FOLDER = tempfile.TemporaryDirectory()
WORK = Path(FOLDER.name)


def run(*arguments: object) -> tuple[list[Any], float]:
    """A command's JSON objects, and its CPU time on all cores."""
    (WORK / "password").write_text("a long password")
    account = {"TREMORLAB_USER": "admin", "TREMORLAB_PASSWORD_FILE": str(WORK / "password")}
    environment = {**os.environ, **account, "TREMORLAB_HOME": str(WORK / "home")}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = ["target/release/tremorlab", "--json", *map(str, arguments)]
    lines = subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL).splitlines()
    return [*map(json.loads, lines)], sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def timed(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def report(job: str, own_s: float, peer: str, peer_s: float) -> None:
    print(f"{job}: {own_s:.3f} s; {peer} {peer_s:.3f} s; {peer_s / own_s:.1f} times as fast", flush=True)


def same_folds(peer: Any, x: Any, result: Any) -> float:
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    rows = pd.DataFrame(result["held_out"]).sort_values("id")
    return timed(lambda: cross_val_predict(peer, x, rows.label, cv=PredefinedSplit(rows.fold)))


def table(rows: int, columns: int, seed: int, is_binary: bool) -> tuple[object, ...]:
    """Pure noise, as arguments for `evaluate`."""
    random = np.random.default_rng(seed)
    labels = random.integers(2, size=rows) if is_binary else random.normal(size=rows)
    features = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("f")
    features.assign(y=labels, id=range(rows), kind=random.random(rows) < 0.4).to_csv(WORK / "t.csv", index=False)
    return "evaluate", WORK / "t.csv", "--target", "y", "--group", "id"


def forest() -> None:
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.svm import SVR

    x = pd.read_csv(str(PARK[1])).iloc[:, 2:]
    for model, peer in (("forest", RandomForestRegressor(100, max_features=1 / 3)), ("svm", SVR())):
        (result,), own_s = run(*PARK, "--model", model)
        report(f"Ten folds of {model}", own_s, "scikit-learn", same_folds(peer, (x - x.mean()) / x.std(), result))


def spirals() -> None:
    """The job runs in a worker, so its time is by the clock, sign-in and commits included."""
    sys.path.insert(0, "tests/peers")
    shared: Any = __import__("conftest")
    for features, x in shared.uci_spirals(lambda *arguments: run(*arguments)[0], DATA).items():
        for model, peer in shared.spiral_pipelines().items():
            options = ["--features", features, "--model", model, "--validation", "leave-one-out", "--wait"]
            start = time.perf_counter()
            (result,), _ = run("train", "--task", "spiral", "--target", "group", *options)
            own_s = time.perf_counter() - start
            report(f"{features}, {model}", own_s, "scikit-learn", same_folds(peer, x, result))


def cgp() -> None:
    """The peer does 500 generations of one run, and is scaled to 50 runs of 10,000."""
    import cgp as hal

    # The peer uses names that NumPy has dropped.
    vars(np).update(float=float, int=int)

    start, (_, own_s) = time.perf_counter(), run(*table(42, 18, 0, True), "--model", "cgp", "--classify")
    print(f"The paper's protocol, and the final formula, by the clock: {time.perf_counter() - start:.2f} s")
    rows = pd.read_csv(WORK / "t.csv")[:34]

    def objective(individual: Any) -> Any:
        if individual.fitness_is_None():
            with np.errstate(all="ignore"):
                output = individual.to_numpy()(*rows.iloc[:, :18].to_numpy().T)
            individual.fitness = float(np.mean((output > 0) == rows.y.to_numpy()))
        return individual

    genome = {"n_inputs": 18, "n_outputs": 1, "n_columns": 15, "n_rows": 1, "levels_back": 15}
    population = hal.Population(1, 0, genome | {"primitives": (hal.Add, hal.Sub, hal.Mul, hal.Div)})
    search = hal.ea.MuPlusLambda(n_offsprings=4, mutation_rate=0.05)
    peer_s = timed(lambda: hal.evolve(population, objective, search, termination_fitness=2, max_generations=500))
    report("CGP", own_s, "hal-cgp", 1000 * peer_s)


def paper() -> None:
    """The peer evens the light, finds, scales and thins the drawing, and orients it: no sheet, guide or amplitude."""
    import cv2

    def steps() -> float:
        grey: Any = cv2.imread(str(WORK / "a.png"), cv2.IMREAD_GRAYSCALE)
        ink = (cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((117, 117), np.uint8)) > 100).astype(np.uint8)
        boxes: Any = cv2.connectedComponentsWithStats(ink)[2][1:]
        x, y, width, height, _ = boxes[boxes[:, 2].argmax()]
        drawing = cv2.resize(255 * ink[y : y + height, x : x + width], (512, 512), interpolation=cv2.INTER_AREA)
        line = cv2.ximgproc.thinning(cv2.dilate(drawing, np.ones((3, 3), np.uint8)))
        gy, gx = np.gradient(cv2.GaussianBlur(line.astype(np.float32), (0, 0), 2))
        xx, yy, xy = (cv2.GaussianBlur(product, (0, 0), 3)[line > 0] for product in (gx * gx, gy * gy, gx * gy))
        rows, columns = np.nonzero(line)
        angles = np.arctan2(2 * xy, xx - yy) / 2 - np.arctan2(rows - rows.mean(), columns - columns.mean())
        return float(np.arctan(np.tan(angles)).std())

    cv2.setNumThreads(1)
    run("simulate", "--task", "paper-spiral", "--tremor-mm", 3, "-o", WORK / "a.png")
    own_s = min(run("analyze", WORK / "a.png", "--task", "paper-spiral")[1] for _ in range(5))
    report("An A4 page at 300 dpi", own_s, "OpenCV", min(timed(steps) for _ in range(5)))


def gait() -> None:
    """Both from samples in memory. gaitmap needs an older NumPy, so GAITMAP_PYTHON names an interpreter that has it."""
    path = DATA / "gaitmap-example/imu_sample.csv"
    own = json.loads(subprocess.check_output(["cargo", "bench", "-q", "--bench", "kernels", "--", "gait", path]))
    peer_s = subprocess.check_output(
        [os.environ.get("GAITMAP_PYTHON", sys.executable), "benches/gaitmap_peer.py", path]
    )
    report("Two feet's strides", own["cpu_s"], "gaitmap", float(peer_s))


def noise() -> None:
    cells, activated, seconds = [], 0, []
    for seed in range(60):
        start = time.perf_counter()
        (result,), _ = run(*table(114, 190, seed, False), "--model", "table", "--control", "kind=true")
        seconds.append(time.perf_counter() - start)
        cells.append([rival["figures"][0] for rival in result["insights"]["rivals"]])
        activated += result["beats_baseline"]
    print(f"Noise: greatest mean r {np.mean(cells, 0).max():.3f}; {activated} of 60 activate; {max(seconds):.1f} s")


def auto() -> None:
    metrics = pd.DataFrame(run(*PARK, "--model", "auto", "--seed", seed)[0][0]["metrics"] for seed in range(10))
    print(f"auto, over ten seeds: r {metrics.r.mean():.3f}, MAE {metrics.mae.mean():.3f}")
    for model in ("cgp", "svm"):
        print(model, run(*PARK, "--model", model, "--cutoffs", 2, "--validation", "five-fold")[0][0]["intervals_95"])


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (forest, spirals, cgp, paper, gait, noise, auto)}
    for name in sys.argv[1:] or jobs:
        jobs[name]()
