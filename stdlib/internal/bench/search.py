"""Time Optuna, alone or with PyTorch, on one case of the benchmark's suite "search"."""

import json
import math
import multiprocessing
import sys
import time
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from pathlib import Path
from typing import Any

import optuna  # type: ignore[import-not-found, unused-ignore]
import torch
from twins import CNN, Spec  # type: ignore[import-not-found, unused-ignore]

Point = dict[str, float]


class Search:
    """An Optuna study that chooses points, but is told of those that sheen chose."""

    def __init__(self, record: dict[str, Any], starts: int) -> None:
        kinds = optuna.distributions
        self.space = {
            r["name"]: kinds.IntDistribution(r["low"], r["high"], r["log"], r["step"])
            if r["step"]
            else kinds.FloatDistribution(r["low"], r["high"], r["log"])
            for r in record["ranges"]
        }
        self.points: list[Point] = list(record["points"])
        sampler = optuna.samplers.GPSampler(seed=0, n_startup_trials=starts)
        self.study = optuna.create_study(sampler=sampler)

    def choose(self) -> None:
        self.study.tell(self.study.ask(self.space), state=optuna.trial.TrialState.FAIL)

    def learn(self, loss: float) -> None:
        point = self.points.pop(0)
        self.study.add_trial(
            optuna.create_trial(params=point, distributions=self.space, value=loss)
        )


def suggestion_seconds(record: dict[str, Any], starts: int) -> float:
    """The quickest of a few choices, on one thread or all, from warm settings."""
    search, cores = Search(record, starts), torch.get_num_threads()
    times = []
    for i, loss in enumerate(record["losses"]):
        if i >= starts:
            torch.set_num_threads(cores if i % 2 else 1)
            began = time.perf_counter()
            search.choose()
            times.append(time.perf_counter() - began)
        search.learn(loss)
    return min(times)


# The workers inherit these.
work: dict[str, Any] = {}


def train(point: Point, path: Path) -> float:
    depth = sum(name.startswith("filters") for name in point)
    layers = range(1, depth + 1)
    spec = Spec(
        "CNN",
        work["size"],
        3,
        work["batch"],
        classes=2,
        filters=tuple(int(point[f"filters{i}"]) for i in layers),
        kernels=tuple(int(point[f"kernel{i}"]) for i in layers),
        pools=tuple(i for i in layers if work["size"] >> i >= 2),
    )
    model = CNN(spec).to(memory_format=torch.channels_last)
    groups = model.decaying([p for p in model.parameters() if p.dim() > 1], point["l2"])
    optimiser = torch.optim.SGD(groups, point["rate"], point["momentum"], fused=True)

    def loss(rows: Any) -> Any:
        return model.loss(work["images"][rows].permute(0, 3, 1, 2), work["gloss"][rows])

    for _ in range(work["steps"]):
        loss(torch.randint(work["training"], (spec.batch,))).backward()
        optimiser.step()
        optimiser.zero_grad()
    torch.save(model.eval().state_dict(), path)
    with torch.inference_mode():
        loss(slice(-work["validation"], None))
        return math.log(max(float(loss(slice(-work["scored"], None))), 1e-30))


def search_seconds(question: dict[str, Any], folder: Path) -> float:
    """A process for each core, which is quicker than threads within one network."""
    torch.set_num_threads(1)
    count, size = question["training"] + question["validation"], question["size"]
    gloss = torch.arange(count) % 2
    levels = torch.randint(250, (count, size, size, 3)) + 2 * gloss.view(-1, 1, 1, 1)
    work.update(question, images=levels / 255, gloss=gloss)
    searches = [Search(record, question["starts"]) for record in question["searches"]]
    # What the libraries load on first use is not counted.
    torch.optim.SGD([torch.zeros(1)], fused=True).step()
    warming = Search(question["searches"][0], 1)
    warming.learn(0)
    warming.choose()

    began = time.perf_counter()
    forking = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(question["cores"], forking) as pool:
        running = {}

        def begin(search: Search) -> None:
            search.choose()
            path = folder / f"{searches.index(search)}-{len(search.points)}.pt"
            running[pool.submit(train, search.points[0], path)] = search

        for search in searches:
            begin(search)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                search = running.pop(future)
                search.learn(future.result())
                if search.points:
                    begin(search)
    return time.perf_counter() - began


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    asked, answer = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])
    if "searches" in asked:
        answer.write_text(json.dumps(search_seconds(asked, answer.parent)))
    else:
        answer.write_text(
            json.dumps(suggestion_seconds(asked["search"], asked["starts"]))
        )
