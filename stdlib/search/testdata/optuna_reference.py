"""Write what Optuna's samplers find on the problems of problems_test.go to optuna.json.

Run it in this folder: python optuna_reference.py [PROBLEM...]
"""

import json
import math
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import optuna  # type: ignore[import-not-found, unused-ignore]
import torch

SEEDS = 7


def reals(trial: optuna.Trial, count: int, low: float, high: float) -> list[float]:
    return [trial.suggest_float(f"x{i + 1}", low, high) for i in range(count)]


def branin(trial: optuna.Trial) -> float:
    x, y = trial.suggest_float("x", -5, 10), trial.suggest_float("y", 0, 15)
    bowl = (y - 5.1 * x * x / (4 * math.pi**2) + 5 * x / math.pi - 6) ** 2
    return float(bowl + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x) + 10)


def hartmann(trial: optuna.Trial) -> float:
    widths = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centers = [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
    offsets = np.array(reals(trial, 6, 0, 1)) - np.array(centers) / 1e4
    wells = np.exp(-(np.array(widths) * offsets**2).sum(axis=1))
    return -float(wells @ [1, 1.2, 3, 3.2])


def ackley(trial: optuna.Trial) -> float:
    x = np.array(reals(trial, 5, -10, 20))
    funnel = 20 * math.exp(-0.2 * math.sqrt(np.mean(x**2)))
    return 20 + math.e - funnel - math.exp(np.mean(np.cos(2 * math.pi * x)))


def rosenbrock(trial: optuna.Trial) -> float:
    x = np.array(reals(trial, 4, -2, 2))
    return float(np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2))


def mixed(trial: optuna.Trial) -> float:
    rate = math.log10(trial.suggest_float("rate", 1e-5, 1, log=True))
    width = math.log2(trial.suggest_int("width", 4, 512, log=True) / 96)
    depth = trial.suggest_int("depth", 1, 8)
    optimiser = trial.suggest_categorical("optimiser", ["sgd", "adam", "rmsprop"])
    unit = trial.suggest_categorical("unit", ["tanh", "relu", "elu", "sigmoid"])
    ideal = {"sgd": -1, "adam": -3, "rmsprop": -3.5}[optimiser] - 0.1 * depth
    loss = math.log1p((rate - ideal) ** 2) + 0.1 * width**2 + 0.03 * (depth - 5) ** 2
    loss += {"sgd": 0.2, "adam": 0, "rmsprop": 0.1}[optimiser]
    return float(loss + {"tanh": 0.3, "relu": 0.1, "elu": 0, "sigmoid": 0.6}[unit])


def cliff(trial: optuna.Trial) -> float:
    x = reals(trial, 4, 0, 1)
    if x[0] + x[1] > 1.1 or x[2] < 0.2:
        return math.inf  # Optuna steers away from this, and would ignore a NaN
    return sum((v - c) ** 2 for v, c in zip(x, [0.7, 0.35, 0.25, 0.6], strict=True))


def levy(trial: optuna.Trial) -> float:
    w = 1 + (np.array(reals(trial, 20, -5, 10)) - 1) / 4
    middle = (w[:-1] - 1) ** 2 * (1 + 10 * np.sin(math.pi * w[:-1] + 1) ** 2)
    last = (w[-1] - 1) ** 2 * (1 + math.sin(2 * math.pi * w[-1]) ** 2)
    return float(math.sin(math.pi * w[0]) ** 2 + middle.sum() + last)


def camel(trial: optuna.Trial) -> float:
    x, y = trial.suggest_float("x", -3, 3), trial.suggest_float("y", -2, 2)
    return float((4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + (4 * y**2 - 4) * y**2)


def styblinski(trial: optuna.Trial) -> float:
    x = np.array(reals(trial, 5, -5, 5))
    return float(np.sum(x**4 - 16 * x**2 + 5 * x) / 2)


def network(trial: optuna.Trial) -> float:
    momentum = trial.suggest_float("momentum", 0.8, 0.98)
    step = math.log10(trial.suggest_float("rate", 1e-4, 0.1, log=True) / (1 - momentum))
    decay = math.log10(trial.suggest_float("l2", 1e-10, 1e-2, log=True))
    misfit = 0.3 * (step + 1) ** 2 + 0.01 * (decay + 4) ** 2
    for i in range(1, 13):
        filters = math.log2(trial.suggest_int(f"filters{i}", 4, 128, log=True))
        kernel = trial.suggest_int(f"kernel{i}", 3, 11, step=2)
        misfit += (0.05 * (filters - 3 - i / 4) ** 2 + 0.01 * (kernel - 5) ** 2) / i
    for i in range(1, 7):
        misfit += 0.005 * (trial.suggest_int(f"place{i}", 0, 6) - i) ** 2
    return math.inf if step > 0 else -math.exp(-misfit)


def goldstein(trial: optuna.Trial) -> float:
    x, y = trial.suggest_float("x", -2, 2), trial.suggest_float("y", -2, 2)
    first = 19 - 14 * x + 3 * x**2 - 14 * y + 6 * x * y + 3 * y**2
    second = 18 - 32 * x + 12 * x**2 + 48 * y - 36 * x * y + 27 * y**2
    return float((1 + (x + y + 1) ** 2 * first) * (30 + (2 * x - 3 * y) ** 2 * second))


def michalewicz(trial: optuna.Trial) -> float:
    x = np.array(reals(trial, 5, 0, math.pi))
    return -float(np.sin(x) @ np.sin(np.arange(1, 6) * x**2 / math.pi) ** 20)


def simionescu(trial: optuna.Trial) -> float:
    x, y = trial.suggest_float("x", -1.25, 1.25), trial.suggest_float("y", -1.25, 1.25)
    if math.hypot(x, y) > 1 + 0.2 * math.cos(8 * math.atan2(x, y)):
        return math.inf
    return float(0.1 * x * y)


# Each has its number of trials, and the standard deviation of the noise that is added to it.
PROBLEMS: dict[str, tuple[Callable[[optuna.Trial], float], int, float]] = {
    "branin": (branin, 30, 0),
    "hartmann": (hartmann, 60, 0),
    "ackley": (ackley, 60, 0),
    "rosenbrock": (rosenbrock, 60, 0),
    "mixed": (mixed, 40, 0),
    "cliff": (cliff, 40, 0),
    "levy": (levy, 60, 0),
    "camel": (camel, 30, 0),
    "styblinski": (styblinski, 50, 0),
    "network": (network, 60, 0.02),
    "goldstein": (goldstein, 40, 0),
    "michalewicz": (michalewicz, 50, 0),
    "simionescu": (simionescu, 30, 0),
}


def search(name: str, sampler: str, seed: int) -> optuna.trial.FrozenTrial:
    """Return the trial that seemed best, which knows its value without noise."""
    function, trials, noise = PROBLEMS[name]
    random = np.random.default_rng(seed)

    def objective(trial: optuna.Trial) -> float:
        value = function(trial)
        trial.set_user_attr("true", value)
        return value + noise * random.normal()

    study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed))
    study.optimize(objective, trials)
    return study.best_trial


if __name__ == "__main__":
    torch.set_num_threads(1)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    path = Path("optuna.json")
    answers = json.loads(path.read_text()) if path.exists() else {}
    for name in sys.argv[1:] or PROBLEMS:
        answer = answers[name] = {"trials": PROBLEMS[name][1]}
        for sampler in ["TPESampler", "GPSampler"]:
            best = [search(name, sampler, seed) for seed in range(SEEDS)]
            answer[sampler] = [trial.user_attrs["true"] for trial in best]
        # By this Go checks that it has the same function.
        answer["point"] = best[0].params
        lines = [f"{json.dumps(key)}: {json.dumps(answers[key])}" for key in answers]
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
