"""Times tremorlab beside the peers in `../shared/reference`, in one run, in CPU seconds on one core.

Run from the repository's root: python benches/beside_peers.py [measures] [reservoirs] [lasso]
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

sys.path.insert(0, "../shared/reference")
import peers  # It limits NumPy to one thread, so it comes first.

# isort: split
import circle
import numpy as np

GLMNET_BESIDE = (
    "suppressMessages(library(glmnet)); d <- as.matrix(read.csv('{table}', header = FALSE));"
    "folds <- (seq_len(nrow(d)) - 1) %% 5 + 1; s <- system.time(fit <- cv.glmnet(d[, -1], d[, 1], foldid = folds))[1];"
    "exact <- cv.glmnet(d[, -1], d[, 1], foldid = folds, lambda = fit$lambda[fit$lambda > {penalty} / 3],"
    "thresh = 1e-11, maxit = 1e8);"
    "cat(s, fit$lambda.min, exact$lambda.min, predict(fit, d[, -1], s = {penalty}),"
    "predict(exact, d[, -1], s = {penalty}))"
)
check_output = subprocess.check_output


def kernels(mode: str, path: str) -> Any:
    return json.loads(check_output(["cargo", "bench", "--quiet", "--bench", "kernels", "--", mode, path]))


def on_the_peers_drawing(mode: str) -> float:
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        columns = np.column_stack(circle.drawing())
        np.savetxt(file.name, columns, "%.4f", ",", header="time_s,x_mm,y_mm,pressure", comments="")
        return float(kernels(mode, file.name)["cpu_s"])


def report(job: str, own_s: float, peer: str, peer_s: float) -> None:
    print(f"{job}: {own_s:.4f} s; {peer} {peer_s:.3f} s; {peer_s / own_s:.1f} times as fast", flush=True)


def measures() -> None:
    report("23 features", on_the_peers_drawing("measures"), "SciPy", peers.features())


def reservoirs() -> None:
    own_s = on_the_peers_drawing("reservoirs")
    report("216 reservoirs", own_s, "batched NumPy", peers.batched())
    report("216 reservoirs", own_s, "ReservoirPy", peers.reservoirpy())


def lasso() -> None:
    """Takes each table that the peer makes for glmnet, and solves it both ways on the same folds."""
    own_s: list[float] = []

    def both(command: list[str]) -> str:
        table = next(word for word in command[-1].split("'") if Path(word).suffix == ".csv")
        own = kernels("lasso", table)
        script = GLMNET_BESIDE.format(table=table, penalty=own["penalties"][0])
        peer_s, *numbers = map(float, check_output(["Rscript", "-e", script]).split())
        steps = np.log(own["penalties"][0] / np.array(numbers[:2])) / np.log(own["grid"][0] / own["grid"][1])
        gaps = np.abs(np.reshape(numbers[2:], (2, -1)) - own["predictions"][0]).max(1)
        print(f"  {own['cpu_s']:.3f} s, glmnet {peer_s:.3f} s. Apart from glmnet by default, and run to convergence:")
        print(f"    {steps[0]:+.0f} and {steps[1]:+.0f} grid steps, {gaps[0]:.4f} and {gaps[1]:.4f} points")
        own_s.append(own["cpu_s"])
        return str(peer_s)

    with mock.patch.object(subprocess, "check_output", both):
        peer_s = peers.glmnet()
    report("Cross-validated LASSO", float(np.mean(own_s)), "glmnet", peer_s)


if __name__ == "__main__":
    jobs: dict[str, Callable[[], None]] = {"measures": measures, "reservoirs": reservoirs, "lasso": lasso}
    for name in sys.argv[1:] or jobs:
        jobs[name]()
