"""Writes psychophysics_*.csv: seeded simulated trials, and what the peers make of them.

Run it in this folder, with the packages of .ci/peers.yml and psignifit 4.3 on the path.
"""

from typing import Any

import numpy as np
import pandas as pd
import psignifit
import statsmodels.api as sm
from scipy import special, stats
from sklearn.metrics import roc_auc_score

random = np.random.default_rng(6)
reference: list[tuple[str, int, str, float]] = []


def note(analysis: str, design: int, **values: Any) -> None:
    reference.extend((analysis, design, name, float(v)) for name, v in values.items())


def detection(design: int) -> Any:
    n = int(random.integers(30, 90))
    signal = random.random(n) < random.uniform(0.3, 0.7)
    score = np.round(2 * (random.normal(size=n) + signal * random.uniform(0.3, 1.2)))
    z_hit, z_false = stats.norm.ppf(
        [(score[signal] > 0).mean(), (score[~signal] > 0).mean()]
    )
    note("dprime", design, dprime=z_hit - z_false, criterion=-(z_hit + z_false) / 2)
    # A probit regression of response on stimulus has d' as its slope.
    probit = sm.Probit(1.0 * (score > 0), sm.add_constant(1.0 * signal)).fit(
        disp=0, tol=1e-12
    )
    note("dprime", design, low=probit.conf_int()[1, 0], high=probit.conf_int()[1, 1])
    wins = np.heaviside(score[signal, None] - score[None, ~signal], 0.5)
    auc = roc_auc_score(signal, score)
    variance = sum(
        wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1)
    )
    ends = stats.norm.interval(
        0.95, special.logit(auc), np.sqrt(variance) / (auc * (1 - auc))
    )
    note(
        "roc", design, auc=auc, low=special.expit(ends[0]), high=special.expit(ends[1])
    )
    return pd.DataFrame({"design": design, "signal": signal, "score": score})


def ratings(design: int) -> Any:
    subjects, items = 3 + design, 12
    wide = pd.DataFrame(
        random.normal(size=(items, 1)) + random.normal(size=(items, subjects))
    )
    wide = (wide * random.uniform(1, 5, subjects) + 10).round(2)
    wide = wide.mask(random.random(wide.shape) < 0.04 * design)
    for name, w in (
        ("ceiling", (wide - wide.mean()) / wide.std(ddof=0)),
        ("unscaled", wide),
    ):
        lower = [w[s].corr(w.drop(columns=s).mean(axis=1)) for s in w]
        upper = w.corrwith(w.mean(axis=1)).mean()
        note(name, design, lower=np.mean(lower), sd=np.std(lower, ddof=1), upper=upper)
    long = wide.reset_index(names="item").melt(
        "item", var_name="subject", value_name="rating"
    )
    return long.assign(design=design).sample(frac=1, random_state=design)


def choices(design: int) -> Any:
    n = 240
    a, b = random.integers(1, 4, (2, n)), 10 * random.integers(1, 3 + design, (2, n))
    value = 0.5 * a + 0.02 * b
    first = 1 * (value[0] - value[1] > random.normal(size=n))

    def fit(*factors: Any) -> Any:
        columns = [
            1.0 * (f[0] == v) - (f[1] == v) for f in factors for v in np.unique(f)[1:]
        ]
        family = sm.families.Binomial(sm.families.links.Probit())
        return sm.GLM(first, np.transpose(columns), family).fit(tol=1e-13)

    additive, alone, saturated = fit(a, b), fit(a), fit(1000 * a + b)
    low, high = additive.conf_int()[2]
    note("conjoint", design, scale=additive.params[2], low=low, high=high)
    for name, other in (("alone", alone), ("saturated", saturated)):
        chi2, df = (
            2 * abs(other.llf - additive.llf),
            abs(len(other.params) - len(additive.params)),
        )
        note(name, design, aic=other.aic, chi2=chi2, p=stats.chi2.sf(chi2, df))
    columns = {"first": first, "a1": a[0], "a2": a[1], "b1": b[0], "b2": b[1]}
    return pd.DataFrame(columns).assign(design=design)


def blocks(design: int, sigmoid: str, experiment: str, scale: float) -> Any:
    x = np.sort(random.uniform(0, 1, 8)).round(2) + np.arange(8) / 50
    guess = 0.5 if experiment == "2AFC" else 0.05
    trials = random.integers(15, 60, 8)
    correct = random.binomial(
        trials, guess + (0.97 - guess) * special.expit(9 * (x - x.mean()))
    )
    steps = {"threshold": 150, "width": 150, "lambda": 60} | (
        {"gamma": 40} if guess < 0.5 else {}
    )
    fit = psignifit.psignifit(
        np.transpose([scale * x, correct, trials]),
        sigmoid=sigmoid,
        experiment_type=experiment,
        fixed_parameters={"eta": 0.0},
        grid_steps=steps,
    )
    mean, ends = (
        fit.parameter_estimate_mean,
        fit.confidence_intervals["threshold"]["0.95"],
    )
    values = {
        "threshold": mean["threshold"],
        "width": mean["width"],
        "lapse": mean["lambda"],
    }
    note(f"{sigmoid} {experiment}", design, **values, low=ends[0], high=ends[1])
    return pd.DataFrame(
        {"design": design, "x": scale * x, "correct": correct, "trials": trials}
    )


def normal_priors(design: int) -> Any:
    """The priors of Fruend & Stalker (2018), integrated over the offset and gain themselves."""
    x = np.arange(-3.0, 12.0, 2)
    correct = random.binomial(80, 0.5 + 0.48 * special.expit(2 - 0.5 * x))
    a, b, lapse = np.ix_(
        np.linspace(-2, 46, 601),
        np.linspace(-15, -0.05, 599),
        (np.arange(48) + 0.5) / 200,
    )
    log = stats.norm.logpdf(a, 0, 10) + stats.norm.logpdf(b, 0, 10)
    log = log + stats.beta.logpdf(lapse, 1.5, 20)
    for level, k in zip(x, correct, strict=True):
        p = 0.5 + (0.5 - lapse) * special.expit(a + b * level)
        log = log + k * np.log(p) + (80 - k) * np.log1p(-p)
    weights, q = special.softmax(log), 0.25 / (0.5 - lapse)
    threshold, slope = (special.logit(q) - a) / b, (0.5 - lapse) * b * q * (1 - q)
    note("normal priors", design, threshold=np.sum(weights * threshold))
    note("normal priors", design, slope=np.sum(weights * slope))
    return pd.DataFrame({"design": design, "x": x, "correct": correct, "trials": 80})


trials = {
    "detection": [detection(design) for design in range(4)],
    "ratings": [ratings(design) for design in range(3)],
    "choices": [choices(design) for design in range(2)],
    "blocks": [
        blocks(0, "logistic", "2AFC", 1),
        blocks(1, "norm", "2AFC", 0.001),
        blocks(2, "gumbel", "2AFC", 500),
        blocks(3, "norm", "yes/no", 10),
        normal_priors(4),
    ],
}
for kind, frames in trials.items():
    pd.concat(frames).to_csv(f"psychophysics_{kind}.csv", index=False)
results = pd.DataFrame(reference, columns=["analysis", "design", "statistic", "value"])
results.to_csv("psychophysics_reference.csv", index=False)
