"""The learners, selectors and tests against scikit-learn and SciPy, on the same folds."""

import re

import numpy as np
import pandas as pd
import pytest
from conftest import spiral_pipelines, uci_spirals
from scipy import fft, ndimage, stats
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import r_regression
from sklearn.linear_model import LassoCV, LinearRegression
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR


def held_out(result):
    rows = sorted(result["held_out"], key=lambda row: row["id"])
    return [np.array([row[key] for row in rows]) for key in ("fold", "label", "answer")]


@pytest.fixture
def park(tremorlab, data):
    path = data / "park-finger-tapping/table.csv"
    table = pd.read_csv(path)
    return table, lambda *options: tremorlab("evaluate", path, "--target", "rating", "--group", "subject", *options)[0]


def test_regressors_match_on_finger_tapping(park):
    table, evaluate = park
    x = table.iloc[:, 2:].to_numpy()
    peers = {
        "svm": (TransformedTargetRegressor(SVR(), transformer=StandardScaler()), 0.60, 0.005),
        "linear": (LinearRegression(), None, 1e-3),
        "forest": (RandomForestRegressor(100, max_features=1 / 3, random_state=0), 0.63, None),
        "lasso": (LassoCV(max_iter=20_000, tol=1e-3), 0.50, None),
    }
    for model, (peer, stated_r, tolerance) in peers.items():
        folds, labels, answers = held_out(evaluate("--model", model))
        theirs = cross_val_predict(make_pipeline(StandardScaler(), peer), x, labels, cv=PredefinedSplit(folds))
        own_r, their_r = (np.corrcoef(labels, values)[0, 1] for values in (answers, theirs))
        print(f"{model}: r {own_r:.3f} against {their_r:.3f}; most apart {np.abs(answers - theirs).max():.1e}")
        assert abs(own_r - their_r) < 0.03 and (stated_r is None or abs(own_r - stated_r) < 0.03)
        assert tolerance is None or np.abs(answers - theirs).max() < tolerance


def test_rankers_match(park):
    table, evaluate = park
    features = table.iloc[:, 2:]

    def quartile(values):
        return (4 * (stats.rankdata(values) - 0.5) / len(values)).astype(int)

    def chi2(name):
        return stats.chi2_contingency(pd.crosstab(quartile(features[name]), quartile(table.rating)), False).statistic

    merits = {"pearson": np.abs(r_regression(features, table.rating)), "chi2": np.array([*map(chi2, features)])}
    for selector, merit in merits.items():
        chosen = evaluate("--model", "linear", "--select", selector, "--keep", 15)["insights"]["selected"]
        assert chosen == list(features.columns[np.argsort(-merit)[:15]])


@pytest.mark.parametrize("controls", [5, 8, 25])
def test_mann_whitney_matches_exact_and_tied(tremorlab, tmp_path, controls):
    random = np.random.default_rng(controls)
    table = pd.DataFrame(random.normal(size=(40, 6)) + np.arange(40)[:, None] / 30, columns=[*"abcdef"])
    table[[*"def"]] = table[[*"def"]].round()
    table.assign(id=range(40), y=range(40), kind=np.arange(40) < controls).to_csv(tmp_path / "t.csv", index=False)
    (result,) = tremorlab("evaluate", tmp_path / "t.csv", "--target", "y", "--group", "id", "--control", "kind=true")
    expected = [stats.mannwhitneyu(table[name][controls:], table[name][:controls]).pvalue for name in table]
    assert [row["p"] for row in result["insights"]["contrasts"]] == pytest.approx(expected, rel=1e-8)


def test_the_printed_formula_gives_the_models_answers(park):
    table, evaluate = park
    for options in (["--cutoffs", 2], []):
        evolved = evaluate("--model", "cgp", "--validation", "hold-out", *options)["insights"]["evolved"]

        def protected(function):
            return lambda a, b: np.where(np.abs(b) < 1e-6, a, function(a, np.where(b == 0, 1, b)))

        names = {"div": protected(np.divide), "mod": protected(np.mod), "min": np.minimum, "max": np.maximum}
        names |= {"mean": lambda a, b: (a + b) / 2, "table": table}
        exec(re.sub(r"\[(.*?)\]", r"table['\1']", "\n".join(evolved["formula"])), names)
        output, reading = np.asarray(names["output"]), evolved["reading"]
        if options:
            expected = np.abs(output[:, None] - reading["Nearest"]["means"]).argmin(1)
        else:
            expected = reading["Line"]["offset"] + reading["Line"]["slope"] * output
        assert evolved["fitted"] == pytest.approx(expected)


def test_the_residue_is_the_cosine_transforms(tremorlab, tmp_path):
    tremorlab("simulate", "--task", "spiral", "--seconds", 40.96, "-o", tmp_path / "s.csv")
    terms = fft.dct(pd.read_csv(tmp_path / "s.csv")[["x_mm", "y_mm"]].to_numpy(), axis=0)
    terms[:17] = 0
    residue = np.hypot(*fft.idct(terms, axis=0).T)
    mean = [ndimage.uniform_filter1d(values, 41, mode="constant") for values in (residue, np.ones(4096))]
    expected = mean[0] / mean[1]
    (result,) = tremorlab("analyze", tmp_path / "s.csv", "--task", "spiral", "--curves")
    assert result["residue"] == pytest.approx((expected - expected.min()) / np.ptp(expected), abs=1e-6)


def test_spiral_pipelines_match_and_kinematics_do_better(tremorlab, data):
    curves, aucs = uci_spirals(tremorlab, data), {}
    for features, x in curves.items():
        for model, peer in spiral_pipelines().items():
            options = ["--features", features, "--model", model, "--validation", "leave-one-out", "--wait"]
            (result,) = tremorlab("train", "--task", "spiral", "--target", "group", *options)
            folds, labels, answers = held_out(result)
            theirs = cross_val_predict(peer, x, labels, cv=PredefinedSplit(folds))
            aucs[features, model] = result["intervals_95"]["auc"]
            print(features, model, f"{np.sum(answers != theirs)} of {len(labels)} differ", result["intervals_95"])
            if model == "forest":
                other = peer.set_params(randomforestclassifier__random_state=1)
                spread = np.sum(cross_val_predict(other, x, labels, cv=PredefinedSplit(folds)) != theirs)
            assert np.sum(answers != theirs) <= (spread + 1 if model == "forest" else 0)
            figures = precision_recall_fscore_support(labels, answers, average="macro", zero_division=0)[:3]
            assert [result["metrics"][name] for name in ("precision", "recall", "f1")] == pytest.approx(figures)
            if model == "lda":
                scores = cross_val_predict(peer, x, labels, cv=PredefinedSplit(folds), method="decision_function")
                assert result["metrics"]["auc"] == pytest.approx(roc_auc_score(labels, scores), abs=0.003)
    for model in ("svm", "lda", "auto"):
        options = ["--model", model, "--validation", "leave-one-out", "--wait"]
        (result,) = tremorlab("train", "--task", "spiral", "--target", "group", *options)
        print("kinematic", model, result["intervals_95"])
    assert result["metrics"]["auc"] > max(auc["value"] for auc in aucs.values())
