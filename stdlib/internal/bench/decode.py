"""Time scikit-learn on one case of decode.go, and give the loss that it reached."""

import json
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.manifold import TSNE, smacof
from sklearn.metrics import euclidean_distances
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from timing import seconds

case = json.loads(Path(sys.argv[1]).read_text())
values = np.fromfile(case["Path"], dtype="<f8")
rows, count = case["Rows"], case["Count"]
features, labels = values[:-rows].reshape(rows, -1), values[-rows:]


def svm() -> tuple[float, float]:
    """LIBLINEAR is far quicker than SVC, and may stop short of the minimum."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    model = LinearSVC(loss="hinge", random_state=0)
    scaler = StandardScaler()
    elapsed = seconds(lambda: model.fit(scaler.fit_transform(features), labels))
    margins = labels * model.decision_function(scaler.transform(features))
    return elapsed, (model.coef_**2).sum() / 2 + np.maximum(1 - margins, 0).sum()


def pca() -> tuple[float, float]:
    """The quicker of the solvers that suit the shape."""
    solvers = ["randomized"] + ["covariance_eigh"] * (features.shape[1] <= 2000)

    def attempt(solver: str) -> tuple[float, float]:
        model = PCA(count, svd_solver=solver, random_state=0)
        elapsed = seconds(lambda: model.fit_transform(features))
        kept = model.transform(features).var(axis=0, ddof=1).sum()
        return elapsed, features.var(axis=0, ddof=1).sum() - kept

    return min(attempt(solver) for solver in solvers)


def mds() -> tuple[float, float]:
    """From the classical solution, as PCA gives it: ClassicalMDS takes far longer."""
    start = time.perf_counter()
    first = PCA(2, random_state=0).fit_transform(features)
    outcome: Any = smacof(
        euclidean_distances(features),
        init=first,
        n_init=1,
        max_iter=count,
        normalized_stress=True,
    )
    return time.perf_counter() - start, outcome[1]


def tsne() -> tuple[float, float]:
    start = time.perf_counter()
    model = TSNE(max_iter=count, n_jobs=-1, random_state=0).fit(features)
    return time.perf_counter() - start, model.kl_divergence_


elapsed, loss = {"SVM": svm, "PCA": pca, "MDS": mds, "t-SNE": tsne}[case["Method"]]()
Path(sys.argv[2]).write_text(json.dumps({"Seconds": elapsed, "Loss": float(loss)}))
