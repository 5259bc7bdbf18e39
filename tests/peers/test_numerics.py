import subprocess

import circle
import numpy as np
import pandas as pd
import pingouin
import pytest
from conftest import kernels, write_pen
from reservoirpy.nodes import Reservoir
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import cohens_kappa


@pytest.mark.parametrize("seed", range(20))
def test_the_23_features_match_scipy(tremorlab, tmp_path, seed):
    random = np.random.default_rng(seed)
    drawing = circle.drawing(random.choice([30, 60, 100]), 10 ** random.uniform(-2, 1), random.uniform(3.5, 10), seed)
    (result,) = tremorlab("analyze", "--task", "circle", write_pen(tmp_path / "a.csv", *drawing))
    expected = circle.features(*drawing[1:])
    assert len(expected) == 23
    assert {name: result["measures"][name] for name in expected} == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("name", ["ratings.csv", "ratings_experts.csv"])
def test_agreement_matches_pingouin_and_scikit_learn(tremorlab, data, name):
    path = data / "park-finger-tapping" / name
    (result,), table = tremorlab("agreement", path), pd.read_csv(path)
    pingouin.options["round.column.CI95"] = pingouin.options["round.column.CI95%"] = None
    expected = pingouin.intraclass_corr(table, "recording", "rater", "score", nan_policy="omit")
    for key, row in [("icc_2_1", 1), ("icc_2_k", 4)]:
        assert result[key] == pytest.approx(expected["ICC"][row], abs=1e-9)
        assert result[f"{key}_ci95"] == pytest.approx(list(expected.iloc[row, -1]), abs=1e-5)
    wide = table.pivot(index="recording", columns="rater", values="score")
    assert len(result["pairs"]) == wide.shape[1] * (wide.shape[1] - 1) // 2
    for pair in result["pairs"]:
        first, second = wide[pair["raters"]].dropna().astype(int).to_numpy().T
        kappa = pair["quadratic_kappa"]
        assert kappa["value"] == pytest.approx(cohen_kappa_score(first, second, labels=range(5), weights="quadratic"))
        interval = cohens_kappa(np.histogram2d(first, second, np.arange(6))[0], wt="quadratic")
        assert [kappa["low"], kappa["high"]] == pytest.approx([interval.kappa_low, interval.kappa_upp], abs=1e-6)


def test_reservoir_states_and_features_match_reservoirpy(tmp_path):
    drawing = circle.drawing(seed=3)
    result = kernels("states", write_pen(tmp_path / "a.csv", *drawing))
    inputs, counts = np.array(result["input"]), np.array(result["counts"])
    assert inputs[100:] == pytest.approx(circle.reservoir_input(*drawing[1:3])[0], abs=0.01)
    assert len(result["cases"]) > 15
    for case in result["cases"]:
        own, size = case["reservoir"], len(case["states"][0])
        weights = np.zeros((size, size))
        weights[np.repeat(range(size), size // 10), own["sources"]] = own["weights"]
        bias, input_weights = np.array(own["input"]).T
        node = {"W": weights, "Win": input_weights[:, None], "bias": bias, "lr": own["leak"]}
        states, rounded = (Reservoir(**node).run(u[:, None]) for u in (inputs, inputs * (1 + 1e-6)))
        # A strongly driven reservoir amplifies rounding for a while, in ReservoirPy as here.
        assert np.abs(states[:300] - case["states"]).max() < 1e-5 + 10 * np.abs(states - rounded)[:300].max()
        assert np.abs(states[:5] - case["states"][:5]).max() < 1e-5
        kept = states[counts]
        expected = np.r_[np.sqrt((kept**2).mean(0)), kept.std(0, ddof=1)]
        assert np.median(np.abs(case["features"][: 2 * size] - expected)) < 1e-3


def test_every_exponent_is_at_its_target_or_below_it(tmp_path):
    target, reached = np.array(kernels("reservoirs", write_pen(tmp_path / "a.csv", *circle.drawing()))["exponents"]).T
    assert len(target) == 216 and (reached < target + 0.001).all()
    assert (np.abs(reached - target) <= 0.001).sum() >= 108


GLMNET = """suppressMessages(library(glmnet)); d <- as.matrix(read.csv('{table}', header = FALSE))
fit <- cv.glmnet(d[, -1], d[, 1], foldid = (seq_len(nrow(d)) - 1) %% 5 + 1)
exact <- glmnet(d[, -1], d[, 1], lambda = c({grid}), thresh = 1e-12, maxit = 1e7)
cat(fit$lambda.min, fit$lambda.1se, predict(exact, d[, -1], s = c({penalties})))"""


@pytest.mark.parametrize(("rows", "columns"), [(300, 23), (660, 223), (660, 823)])
def test_the_lasso_matches_glmnet(tmp_path, rows, columns):
    random = np.random.default_rng(columns)
    causes = random.normal(size=(rows, 8))
    features = np.tanh(causes @ random.normal(size=(8, columns)) / 3) + 0.05 * random.normal(size=(rows, columns))
    labels = 5 + causes[:, :3].sum(1) + random.normal(size=rows)
    np.savetxt(table := tmp_path / "table.csv", np.c_[labels, features], delimiter=",")
    result = kernels("lasso", table)
    grid = [penalty for penalty in result["grid"] if penalty >= min(result["penalties"])]
    script = GLMNET.format(table=table, grid=str(grid)[1:-1], penalties=str(result["penalties"])[1:-1])
    numbers = np.array(subprocess.check_output(["Rscript", "-"], input=script.encode()).split(), float)
    assert np.abs(np.log(numbers[:2] / result["penalties"])).max() < 1.01 * np.log(grid[0] / grid[1])
    assert np.abs(numbers[2:] - np.ravel(result["predictions"])).max() < 0.01
