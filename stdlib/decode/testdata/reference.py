"""Write seeded problems, and what scikit-learn and SciPy make of them, to reference.json.

Run it in this folder: python reference.py
"""

import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from sklearn import manifold
from sklearn.decomposition import PCA
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

Floats = NDArray[np.float64]
Answers = dict[str, Any]
NEW = 4  # rows at the end of a problem that are predicted, and not fitted


def features_of(rng: np.random.Generator, rows: int, columns: int) -> Floats:
    mixing = rng.normal(size=(3, columns))
    return np.round(
        rng.normal(size=(rows, 3)) @ mixing + rng.normal(size=(rows, columns)), 2
    )


def problem(seed: int, rows: int, columns: int, classes: int, odd: bool) -> Answers:
    """With odd, features are rescaled and shifted, one is constant and one repeats."""
    rng = np.random.default_rng(seed)
    x = features_of(rng, rows + NEW, columns)
    y = np.round(x[:, 0] - x[:, 1] + 1.5 * rng.normal(size=len(x)), 2)
    edges = np.quantile(y, np.linspace(0, 1, classes + 1)[1:-1] ** 1.6)
    labels = np.digitize(y, edges)
    if odd:
        x[:, 0] *= 1e6
        x[:, 1] *= 1e-6
        x[:, 2] += 1e5
        x[:, 3] = 7.1
        x[:, 4] = x[:, 5]
    x = rounded(x)
    answers = {"x": x, "y": y[:rows], "labels": labels[:rows]}
    old, new, y, labels = x[:rows], x[rows:], y[:rows], labels[:rows]
    scaler = StandardScaler().fit(old)
    z, new_z = scaler.transform(old), scaler.transform(new)

    for name, cost, weights in [("svm", 1.0, "balanced"), ("svm2", 0.05, None)]:
        svm = SVC(kernel="linear", C=cost, class_weight=weights, tol=1e-9)
        decisions = svm.fit(z, labels).decision_function(new_z)
        answers[name + " decisions"] = decisions
        answers[name + " weights"] = svm.coef_ / scaler.scale_ * (-1) ** (classes > 2)
        # The dual's value, summed over the pairs of classes.
        answers[name + " objective"] = (
            np.abs(svm.dual_coef_).sum() - (svm.coef_**2).sum() / 2
        )

    logistic = LogisticRegression(
        C=2, class_weight="balanced", solver="newton-cg", tol=1e-12
    )
    answers["logistic p"] = logistic.fit(z, labels).predict_proba(new_z)
    answers["logistic weights"] = logistic.coef_ / scaler.scale_
    for name, model in {
        "ridge": make_pipeline(StandardScaler(), Ridge(3)),
        "least squares": make_pipeline(StandardScaler(), LinearRegression()),
        "reduced": make_pipeline(StandardScaler(), PCA(0.9), Ridge(3)),
    }.items():
        answers[name] = model.fit(old, y).predict(new)
    answers["unscaled"] = Ridge(3, solver="svd").fit(old[:, 1:], y).predict(new[:, 1:])
    pca = PCA(3, svd_solver="full").fit(z)
    answers["pca axes"], answers["pca scores"] = pca.components_, pca.transform(new_z)
    answers["pca variances"] = pca.explained_variance_
    answers["pca shares"] = pca.explained_variance_ratio_
    return answers


def tau_a(a: Floats, b: Floats) -> float:
    signs = np.sign(a[:, None] - a) * np.sign(b[:, None] - b)
    return float(signs.sum() / (len(a) * (len(a) - 1)))


def dissimilarities() -> Answers:
    rng = np.random.default_rng(10)
    x = np.round(features_of(rng, 6, 20))
    answers: Answers = {"x": x}
    for measure in ["euclidean", "sqeuclidean", "cityblock", "correlation", "cosine"]:
        answers[measure] = squareform(pdist(x, measure))
    answers["spearman"] = 1 - stats.spearmanr(x, axis=1).statistic
    answers["other"] = other = squareform(np.round(pdist(x[:, :2]) / 2))
    for method, correlate in {
        "pearson": lambda a, b: stats.pearsonr(a, b).statistic,
        "spearman": lambda a, b: stats.spearmanr(a, b).statistic,
        "kendall": tau_a,
    }.items():
        rs = np.array(
            [
                correlate(pdist(x, "cityblock"), squareform(other[np.ix_(p, p)]))
                for p in itertools.permutations(range(len(x)))
            ]
        )
        answers["compare " + method] = [rs[0], np.mean(rs >= rs[0] - 1e-12)]
    return answers


def embeddings() -> Answers:
    rng = np.random.default_rng(11)
    x = features_of(rng, 300, 6)
    answers: Answers = {"x": x}
    blocks = squareform(pdist(x, "cityblock"))
    start = manifold.ClassicalMDS(3, metric="precomputed").fit_transform(blocks)
    answers["classical"] = start[:20]
    for name, metric in [("metric", True), ("non-metric", False)]:
        points = manifold.smacof(blocks, metric=metric, init=start, n_init=1)[0]
        answers[name + " stress"] = stress(pdist(points), squareform(blocks), metric)
    lle = manifold.LocallyLinearEmbedding(n_neighbors=8, eigen_solver="dense")
    answers["lle"] = lle.fit_transform(x)[:20]
    answers["lle error"] = lle.reconstruction_error_
    answers["trustworthiness"] = manifold.trustworthiness(x, start_of(x), n_neighbors=7)
    on_a_line = []
    for seed in range(10):
        tsne = manifold.TSNE(1, init="random", random_state=seed)
        trust = manifold.trustworthiness(x, tsne.fit_transform(x))
        on_a_line.append([tsne.kl_divergence_, trust])
    answers["tsne 1"] = np.mean(on_a_line, axis=0)
    for dimensions in [2, 3, 6]:
        method = "barnes_hut" if dimensions < 4 else "exact"
        tsne = manifold.TSNE(dimensions, method=method, random_state=0)
        trust = manifold.trustworthiness(x, tsne.fit_transform(x))
        answers[f"tsne {dimensions}"] = [tsne.kl_divergence_, trust]
    return answers


def start_of(x: Floats) -> Any:
    return PCA(2).fit_transform(x)


def stress(distances: Floats, targets: Floats, metric: bool) -> float:
    if not metric:
        targets = IsotonicRegression().fit_transform(targets.round(9), distances)
    return float(np.sqrt(((distances - targets) ** 2).sum() / (distances**2).sum()))


def rounded(values: Any) -> Floats:
    return np.array([float(f"{v:.9g}") for v in np.ravel(values)]).reshape(
        np.shape(values)
    )


cases = {
    "tall": problem(1, 120, 6, 2, odd=False),
    "tall, odd": problem(2, 90, 8, 2, odd=True),
    "tall, four classes": problem(3, 120, 7, 4, odd=True),
    "wide": problem(4, 24, 40, 2, odd=False),
    "wide, three classes": problem(5, 27, 36, 3, odd=True),
    "long": problem(6, 700, 3, 2, odd=False),
    "dissimilarities": dissimilarities(),
    "embeddings": embeddings(),
}
lines = [
    json.dumps(f"{case}: {name}")
    + ":"
    + json.dumps(np.atleast_2d(rounded(value)).tolist(), separators=(",", ":"))
    for case, answers in cases.items()
    for name, value in answers.items()
]
Path("reference.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
