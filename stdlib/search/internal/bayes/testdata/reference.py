"""Write a seeded problem, and what scikit-learn and SciPy make of it, to reference.json.

Run it in this folder: python reference.py
"""

import json
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

LENGTHS, NOISE, POWER = [0.4, 1.3, 0.15], 0.02, 0.6

# Over 64 points, so that the Cholesky factor has more than one block.
rng = np.random.default_rng(1)
x, new = np.split(np.round(rng.uniform(-0.5, 0.5, (75, 3)), 3), [70])
y = np.round(np.exp(np.sin(5 * x[:, 0]) + x[:, 2]) - 1 + 0.1 * rng.normal(size=70), 3)
warped = stats.yeojohnson(y, POWER)

# The mean and variance that are most likely, by generalised least squares.
inverse = np.linalg.inv(Matern(LENGTHS, nu=2.5)(x) + NOISE * np.eye(len(x)))
mean = inverse.sum(axis=0) @ warped / inverse.sum()
variance = (warped - mean) @ inverse @ (warped - mean) / len(x)

kernel = ConstantKernel(variance) * Matern(LENGTHS, nu=2.5)
process = GaussianProcessRegressor(kernel, alpha=NOISE * variance, optimizer=None)
means, deviations = process.fit(x, warped - mean).predict(new, return_std=True)
slopes = (stats.yeojohnson(y + 1e-6, POWER) - stats.yeojohnson(y - 1e-6, POWER)) / 2e-6

answers = {
    "x": x.tolist(),
    "y": y.tolist(),
    "new": new.tolist(),
    "settings": [*np.log([*LENGTHS, NOISE]), POWER],
    "likelihood": process.log_marginal_likelihood() + np.log(slopes).sum(),
    "means": (means + mean).tolist(),
    "variances": (deviations**2).tolist(),
}
lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in answers.items()]
Path("reference.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
