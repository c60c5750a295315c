"""What SciPy, pingouin and statsmodels make of a table, under the names that sheen uses.

Where none of them has the method or an exact one, it is worked out here from its definition.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pingouin as pg
import statsmodels.api as sm
from scipy import (
    linalg,
    optimize,
    stats,
)

Row = dict[str, Any]
Table = Any

pg.options["round"] = None
ALL: Any = np.inf
CORRECTIONS = {"Bonferroni": "bonferroni", "Holm": "holm", "BH": "fdr_bh"}


def names(factors: str) -> list[str]:
    return factors.replace(" + ", " * ").split(" * ")


def renamed(row: Any, **sources: str) -> Row:
    return {ours: row[theirs] for ours, theirs in sources.items()}


def t_row(test: Any, size: str, d: float, n: float, df: float, mu: float = 0) -> Row:
    """n times d squared is the square of a noncentral t."""
    low, high = test.confidence_interval()
    t = d * math.sqrt(n)
    reach = 6 + abs(t)
    ends = [
        optimize.brentq(
            lambda delta, p=p: (
                np.nan_to_num(stats.nct.cdf(t, df, delta), nan=delta < t) - p
            ),
            t - reach,
            t + 2 * reach if t > 0 else t + reach,
            xtol=1e-13,
        )
        / math.sqrt(n)
        for p in (0.975, 0.025)
    ]
    row = {"t": test.statistic, "df": test.df, "p": test.pvalue, size: d}
    row |= {"low": low - mu, "high": high - mu}
    return row | {size + "_low": ends[0], size + "_high": ends[1]}


def one_sample(data: Table, y: str) -> list[Row]:
    x = data[y].dropna()
    d = pg.compute_effsize(x, [0.5])
    return [t_row(stats.ttest_1samp(x, 0.5), "d", d, len(x), len(x) - 1, 0.5)]


def paired_t(a: Any, b: Any) -> Row:
    dz = (a - b).mean() / (a - b).std()
    row = t_row(stats.ttest_rel(a, b), "dz", dz, len(a), len(a) - 1)
    return row | {"d": pg.compute_effsize(a, b, paired=True)}


def two_group_t(a: Any, b: Any, equal: bool = False) -> Row:
    test, total = stats.ttest_ind(a, b, equal_var=equal), len(a) + len(b)
    row = t_row(test, "d", pg.compute_effsize(a, b), len(a) * len(b) / total, total - 2)
    return row | {"g": pg.compute_effsize(a, b, eftype="hedges")}


def exact_p(ranks: Any, observed: float, size: int | None = None) -> float:
    """Count the subsets of ranks, of any size or one, in whole numbers."""
    ways = Counter({(0, 0.0): 1})
    for rank in ranks:
        for (m, total), count in list(ways.items()):
            if size is None or m < size:
                ways[0 if size is None else m + 1, total + rank] += count
    sums = {total: count for (m, total), count in ways.items() if m == (size or 0)}
    below = sum(count for total, count in sums.items() if total <= observed)
    above = sum(count for total, count in sums.items() if total >= observed)
    return min(1, 2 * min(below, above) / sum(sums.values()))


def wilcoxon(a: Any, b: Any) -> Row:
    # The peers tell 0.3 - 0.1 from 0.2.
    d = np.round((a - b).to_numpy() / 10.0 ** math.floor(np.log10(a.abs().max())), 11)
    d = d[d != 0]
    ranks = stats.rankdata(abs(d))
    row = renamed(pg.wilcoxon(d).iloc[0], W="W_val", p="p_val", rank_biserial="RBC")
    if 13 < len(d) <= 50 and len(set(ranks)) < len(d):
        row["p"] = exact_p(ranks, ranks[d > 0].sum())
    return row


def mann_whitney(a: Any, b: Any) -> Row:
    ranks = stats.rankdata(np.concatenate([a, b]))
    small, tied = len(a) * len(b) <= 2500, len(set(ranks)) < len(ranks)
    test = pg.mwu(a, b, method="exact" if small else "asymptotic").iloc[0]
    row = renamed(test, U="U_val", p="p_val", rank_biserial="RBC")
    if small and tied:
        row["p"] = exact_p(ranks, ranks[: len(a)].sum(), len(a))
    return row


def permutation(a: Any, b: Any, kind: str) -> Row:
    def difference(a: Any, b: Any, axis: int) -> Any:
        return np.round((a.mean(axis) - b.mean(axis)) / unit, 11)

    unit = a.abs().max()
    test = stats.permutation_test(
        (a, b), difference, permutation_type=kind, n_resamples=ALL
    )
    return {"p": test.pvalue, "difference": a.mean() - b.mean()}


def pairwise(
    test: Callable[[Any, Any], Row],
    method: str,
    data: Table,
    y: str,
    factor: str,
    subject: str = "",
) -> list[Row]:
    rows = []
    for a, b in itertools.combinations(sorted(data[factor].dropna().unique()), 2):
        if subject:
            wide = data.pivot_table(y, subject, factor)[[a, b]].dropna()
            row = test(wide[a], wide[b])
        else:
            row = test(*(data[y][data[factor] == level].dropna() for level in (a, b)))
        rows.append(row | {"a": str(a), "b": str(b)})
    p = sm.stats.multipletests([row["p"] for row in rows], method=CORRECTIONS[method])
    return [row | {"p_corrected": v} for row, v in zip(rows, p[1], strict=True)]


def plain(data: Table, columns: list[str]) -> tuple[Table, dict[str, str]]:
    """Complete rows, under names that a formula takes."""
    short = {name: f"v{i}" for i, name in enumerate(columns)}
    return data[columns].dropna().rename(columns=short), short


def anova(kind: int, data: Table, y: str, factors: str, extra: str = "") -> list[Row]:
    data, short = plain(data, [y, *names(factors), *extra.split()])
    terms = {f"C({short[name]}, Sum)": name for name in names(factors)}
    formula = "v0 ~ " + (" + " if "+" in factors else " * ").join(terms)
    for name in extra.split():
        formula, terms[short[name]] = f"{formula} + {short[name]}", name
    result = sm.stats.anova_lm(sm.formula.ols(formula, data).fit(), typ=kind)
    error = result.loc["Residual"]
    return [
        renamed(row, ss="sum_sq", df1="df", F="F", p="PR(>F)")
        | {"effect": ":".join(terms[part] for part in term.split(":"))}
        | {"df2": error.df, "eta2_partial": row.sum_sq / (row.sum_sq + error.sum_sq)}
        for term, row in result.iterrows()
        if term not in ("Residual", "Intercept")
    ]


def anova_with_gaps(data: Table, y: str, factors: str) -> list[Row]:
    """statsmodels' table miscounts df when cells are empty, so compare its fits."""
    data, _ = plain(data, [y, *names(factors)])
    formulas = ["C(v2)", "C(v1)", "C(v1) + C(v2)", "C(v1) * C(v2)"]
    fits = [sm.formula.ols("v0 ~ " + formula, data).fit() for formula in formulas]
    rows = []
    for effect, (small, large) in zip(
        [*names(factors), factors.replace(" * ", ":")],
        [(0, 2), (1, 2), (2, 3)],
        strict=True,
    ):
        df = fits[small].df_resid - fits[large].df_resid
        f = (fits[small].ssr - fits[large].ssr) / df / fits[3].mse_resid
        rows.append({"effect": effect, "F": f, "df1": df, "df2": fits[3].df_resid})
    return rows


def pingouin_rows(call: Callable[..., Table], effects: list[str]) -> list[Row]:
    ours = {"F": "F", "p_unc": "p", "np2": "eta2_partial", "eps": "epsilon"}
    ours |= {"ddof1": "df1", "DF1": "df1", "ddof2": "df2", "DF2": "df2", "DF": "df1"}
    ours |= {"p_GG_corr": "p_gg", "W_spher": "mauchly_w", "p_spher": "mauchly_p"}
    rows = []
    for effect, (_, row) in zip(effects, call().iterrows(), strict=False):
        found = {ours[k]: v for k, v in row.dropna().items() if k in ours}
        if found.get("mauchly_w", 1) in (0, 1):  # not defined, or not needed
            found = {k: v for k, v in found.items() if "mauchly" not in k}
        rows.append(found | {"effect": effect})
    return rows


def with_sizes(call: Callable[..., Table], effects: list[str]) -> list[Row]:
    rows = pingouin_rows(functools.partial(call, effsize="np2"), effects)
    general = call(effsize="ng2").ng2
    return [row | {"eta2_general": v} for row, v in zip(rows, general, strict=False)]


def effects_of(factors: list[str]) -> list[tuple[str, ...]]:
    sizes = range(len(factors) + 1)
    return [some for k in sizes for some in itertools.combinations(factors, k)]


def pingouin_anova(data: Table, y: str, factors: str) -> list[Row]:
    effects = [":".join(some) for some in effects_of(names(factors))[1:]]
    return pingouin_rows(lambda: pg.anova(data, y, names(factors)), effects)


def welch(data: Table, y: str, factor: str) -> list[Row]:
    data = data.dropna(subset=[y, factor])
    return pingouin_rows(lambda: pg.welch_anova(data, y, factor), [factor])


def repeated(data: Table, y: str, within: str, subject: str) -> list[Row]:
    effects = [":".join(some) for some in effects_of(names(within))[1:]]
    call = functools.partial(pg.rm_anova, data, y, names(within), subject, True)
    return with_sizes(call, effects)


def mixed(data: Table, y: str, within: str, between: str, subject: str) -> list[Row]:
    call = functools.partial(pg.mixed_anova, data, y, within, subject, between, True)
    return with_sizes(call, [between, within, f"{between}:{within}"])


def hypothesis(levels: Any, effect: tuple[str, ...]) -> Any:
    """Orthonormal contrasts for an effect, with a row for each cell."""
    parts = [
        linalg.null_space(np.ones((1, len(values))))
        if name in effect
        else np.full((len(values), 1), len(values) ** -0.5)
        for name, values in levels
    ]
    product: Any = np.ones((1, 1))
    for part in parts:
        product = np.kron(product, part)
    return product


def multivariate(
    data: Table, y: str, within: str, between: str, subject: str
) -> list[Row]:
    """Type 3 tests as hypotheses L M P = 0 on cell means M, the way of R's car."""
    inner, outer = names(within), names(between) if between else []
    wide = data.pivot_table(y, [*outer, subject], inner).dropna()
    groups = wide.groupby(outer or np.zeros(len(wide)))
    means, sizes = groups.mean().to_numpy(), groups.size().to_numpy()
    residuals = (wide - groups.transform("mean")).to_numpy()
    df, rows = len(wide) - len(sizes), []
    for w, b in itertools.product(effects_of(inner), effects_of(outer)):
        right = hypothesis([(name, data[name].unique()) for name in inner], w)
        left = hypothesis([(name, data[name].dropna().unique()) for name in outer], b).T
        estimate, error = left @ means @ right, residuals @ right
        ss = np.sum(estimate * np.linalg.solve(left / sizes @ left.T, estimate))
        roots, q = np.linalg.eigvalsh(error.T @ error), right.shape[1]
        df1, epsilon = len(left) * q, roots.sum() ** 2 / (q * np.sum(roots**2))
        f = ss / df1 / (roots.sum() / (df * q))
        row = {"effect": ":".join(b + w), "F": f, "df1": df1, "df2": df * q}
        row |= {"p_gg": stats.f.sf(f, epsilon * df1, epsilon * df * q), "ss": ss}
        row |= {"epsilon": epsilon, "eta2_general": ss / (ss + np.sum(residuals**2))}
        if 1 < q <= df:
            row["mauchly_w"] = np.prod(roots / roots.mean())
        rows.append(row)
    return rows[1:]


def kruskal(data: Table, y: str, factor: str) -> list[Row]:
    test = pg.kruskal(data.dropna(subset=[y, factor]), y, factor).iloc[0]
    return [renamed(test, H="H", df="ddof1", p="p_unc")]


def friedman(data: Table, y: str, within: str, subject: str) -> list[Row]:
    wide = data.pivot_table(y, subject, within).dropna()
    test = pg.friedman((wide / wide.abs().max(axis=None)).round(12)).iloc[0]
    return [renamed(test, chi2="Q", df="ddof1", p="p_unc", kendall_w="W")]


def correlation(method: str, data: Table, x: str, y: str) -> list[Row]:
    data, _ = plain(data, [x, y])
    function = {"Spearman": stats.spearmanr, "Kendall": stats.kendalltau}
    test = function.get(method, stats.pearsonr)(data.v0, data.v1)
    row = {"tau" if method == "Kendall" else "r": test.statistic, "p": test.pvalue}
    if method == "Pearson":
        row["low"], row["high"] = test.confidence_interval()
    elif len(data) <= 8:
        a, b = data.v0.to_numpy(), data.v1.to_numpy()
        if method == "Spearman":
            a, b = stats.rankdata(a), stats.rankdata(b)
        orders = np.array(list(itertools.permutations(b)))
        if method == "Kendall":
            signs = np.sign(orders[:, :, None] - orders[:, None, :])
            scores = np.sum(signs * np.sign(a[:, None] - a), axis=(1, 2))
        else:
            scores = np.round(orders @ a / (abs(a) @ abs(b)), 12)
        row["p"] = min(
            1, 2 * np.mean(scores <= scores[0]), 2 * np.mean(scores >= scores[0])
        )
    elif method == "permuted":
        del row["p"]
    return [row]


def coefficients(fit: Any, terms: list[str], statistic: str = "t") -> list[Row]:
    columns = [fit.params, fit.bse, *np.asarray(fit.conf_int()).T, fit.tvalues]
    keys = ["term", "estimate", "se", "low", "high", statistic, "p"]
    rows = zip(terms, *columns, fit.pvalues, strict=True)
    return [dict(zip(keys, row, strict=True)) for row in rows]


def regression(kind: str, data: Table, y: str, x: str, trials: str = "") -> list[Row]:
    """The coefficients, then the whole model, then the prediction for the first row."""
    if kind == "linear":
        fit = sm.formula.ols(f"{y} ~ {x}", data).fit(method="qr")
        whole = {"r2": fit.rsquared, "r2_adjusted": fit.rsquared_adj, "F": fit.fvalue}
        whole |= {"p": fit.f_pvalue, "aic": fit.aic, "n": fit.nobs}
    else:
        links = {"logit": sm.families.links.Logit, "probit": sm.families.links.Probit}
        data = data.assign(failures=(data[trials] if trials else 1) - data[y])
        family = sm.families.Binomial(links[kind]())
        model = sm.formula.glm(f"{y} + failures ~ {x}", data, family=family)
        fit = model.fit(tol=1e-13, tol_criterion="params", maxiter=300)
        whole = {"log_likelihood": fit.llf, "aic": fit.aic}
        whole["chi2"] = fit.null_deviance - fit.deviance
        if not trials:
            whole["r2_mcfadden"] = fit.pseudo_rsquared("mcf")
    terms = [
        term.replace("[T.", "[").replace("Intercept", "intercept")
        for term in fit.params.index
    ]
    first = fit.get_prediction(data.head(1)).summary_frame().iloc[0]
    return [
        *coefficients(fit, terms, "t" if kind == "linear" else "z"),
        whole | {"term": "overall"},
        renamed(first, fit="mean", fit_low="mean_ci_lower", fit_high="mean_ci_upper")
        | {"term": "first"},
    ]


def cubic(data: Table, y: str, x: str) -> list[Row]:
    data, _ = plain(data, [y, x])
    fit = sm.OLS(data.v0, np.vander(data.v1, 4, increasing=True)).fit(method="qr")
    return coefficients(fit, ["b0", "b1", "b2", "b3"])


def decay(x: Any, a: float, tau: float) -> Any:
    return a * np.exp(-x / tau)


def sigmoid(x: Any, base: float, rise: float, steepness: float, midpoint: float) -> Any:
    return base + rise / (1 + np.exp(-steepness * (x - midpoint)))


def curve(data: Table, y: str, x: str) -> list[Row]:
    start = {"a": 1.0, "tau": 1.0}
    if y == "sigmoid":
        rise = 3 * np.sign(data[x].corr(data[y]))
        start = {"base": 1, "rise": rise, "steepness": 1, "midpoint": 4}
    tight = {"ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15, "jac": "cs", "method": "trf"}
    function = decay if y == "decay" else sigmoid
    best, covariance = optimize.curve_fit(
        function, data[x].to_numpy(), data[y], list(start.values()), **tight
    )
    rows = zip(start, best, np.sqrt(np.diag(covariance)), strict=True)
    return [{"term": term, "estimate": v, "se": se} for term, v, se in rows]


def bootstrap(method: str, data: Table, statistic: str, *columns: str) -> list[Row]:
    def cor(a: Any, b: Any, axis: int) -> Any:
        return stats.pearsonr(a, b, axis=axis).statistic

    sd = functools.partial(np.std, ddof=1)
    functions = {"mean": np.mean, "median": np.median, "sd": sd, "cor": cor}
    samples = [data[name].to_numpy() for name in columns]
    settings = {"n_resamples": 100_000, "method": method, "rng": 1, "batch": 10_000}
    result = stats.bootstrap(samples, functions[statistic], paired=True, **settings)
    low, high = result.confidence_interval
    return [{"low": low, "high": high, "se": result.standard_error}]


bind = functools.partial
PEERS: dict[str, Callable[..., list[Row]]] = {
    "one sample": one_sample,
    "paired t": bind(pairwise, paired_t, "Holm"),
    "Welch t": bind(pairwise, two_group_t, "BH"),
    "Student t": bind(pairwise, bind(two_group_t, equal=True), "Bonferroni"),
    "Wilcoxon": bind(pairwise, wilcoxon, "BH"),
    "Mann-Whitney": bind(pairwise, mann_whitney, "Holm"),
    "permuted pairs": bind(pairwise, bind(permutation, kind="samples"), "Holm"),
    "permuted groups": bind(pairwise, bind(permutation, kind="independent"), "Holm"),
    "ANOVA": pingouin_anova,
    "ANOVA 2": bind(anova, 2),
    "ANOVA 3": bind(anova, 3),
    "ANOVA with gaps": anova_with_gaps,
    "Welch ANOVA": welch,
    "repeated": repeated,
    "mixed": mixed,
    "multivariate": multivariate,
    "Kruskal-Wallis": kruskal,
    "Friedman": friedman,
    **{m: bind(correlation, m) for m in ("Pearson", "Spearman", "Kendall", "permuted")},
    **{kind: bind(regression, kind) for kind in ("linear", "logit", "probit")},
    "cubic": cubic,
    "curve": curve,
    **{method: bind(bootstrap, method) for method in ("percentile", "BCa")},
}
