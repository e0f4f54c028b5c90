"""Assay beside other tuners, at equal runs, on recorded spaces with 5% of added noise.

A tuner's loss is the true time of its pick over the true best, less one.
"""

import argparse
import csv
import gzip
import json
import math
import random
import shutil
import statistics
import subprocess
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

DEFAULTS = {"convolution": "16,16,1,1,0,1,1", "dedispersion": "16,32,1,1,0,0"}
BUDGETS = (200, 400)
FAILED = 1e9


@dataclass
class Space:
    names: list[str]
    times: dict[str, float]  # by setting, the default first; 0 where it fails
    stem: Path

    def save(self) -> "Space":
        self.stem.with_suffix(".csv").write_text("\n".join([",".join(self.names), *self.times, ""]))
        lines = "".join(f"\n{setting}:{time}" for setting, time in self.times.items())
        self.stem.with_suffix(".times").write_text(lines + "\n")
        return self

    def reading(self, setting: str, dice: random.Random) -> float:
        return self.times[setting] * math.exp(dice.gauss(0, 0.05)) or FAILED

    def loss(self, setting: str) -> float:
        return (self.times[setting] or FAILED) / min(filter(None, self.times.values())) - 1


def read_space(path: Path, scratch: Path) -> Space:
    with gzip.open(path, "rt") as file:
        header, *rows = csv.reader(file)
    count = header.index("valid")
    name = path.name.removesuffix(".csv.gz")
    times = {DEFAULTS[name.split("-")[0]]: 0.0}
    times |= {",".join(row[:count]): float(row[count + 1] or 0) for row in rows}
    return Space(header[:count], times, scratch / name).save()


def tune(assay: Path, space: Space, runs: int, search: int) -> tuple[str, bool]:
    """What `assay tune` recommends, and whether it claims a gain."""
    out = f"{space.stem}-{runs}-{search}"
    setting = ",".join("{{" + name + "}}" for name in space.names)
    command = f"{assay.parent}/../bench/replay {space.stem}.times {setting}"
    flags = ["--space", f"{space.stem}.csv", "--runs", str(runs), "--seed", str(search)]
    flags += ["--metric", r"t=time (\S+) (ms)", "--health", "off", "--json", "--out", out]
    reply = subprocess.run([assay, "tune", *flags, command], capture_output=True, check=True)
    shutil.rmtree(out)
    found = json.loads(reply.stdout)
    return ",".join(found["best"][name] for name in space.names), found["best"] != found["baseline"]


def with_assay(assay: Path, space: Space, searches: int) -> dict[int, list[str]]:
    return {runs: [tune(assay, space, runs, n)[0] for n in range(searches)] for runs in BUDGETS}


def at_random(_: Path, space: Space, searches: int) -> dict[int, list[str]]:
    dice = random.Random(1)
    default, *others = space.times

    def pick(runs: int) -> str:
        tried = [default, *dice.sample(others, runs - 1)]
        return min(tried, key=lambda setting: space.reading(setting, dice))

    return {runs: [pick(runs) for _ in range(searches)] for runs in BUDGETS}


def with_optuna(_: Path, space: Space, searches: int) -> dict[int, list[str]]:
    """TPE at its defaults, from the default setting. Forbidden settings cost it no run."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    columns = list(zip(*(map(int, setting.split(",")) for setting in space.times), strict=True))
    levels = dict(zip(space.names, (sorted(set(column)) for column in columns), strict=True))
    default = {n: levels[n].index(column[0]) for n, column in zip(levels, columns, strict=True)}
    picks: dict[int, list[str]] = {runs: [] for runs in BUDGETS}
    for search in range(searches):
        dice = random.Random(search)
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=search))
        study.enqueue_trial(default)
        readings: list[tuple[float, str]] = []
        while len(readings) < max(BUDGETS):
            trial = study.ask()
            values = (v[trial.suggest_int(name, 0, len(v) - 1)] for name, v in levels.items())
            setting = ",".join(map(str, values))
            if setting in space.times:
                readings.append((space.reading(setting, dice), setting))
            study.tell(trial, readings[-1][0] if setting in space.times else FAILED)
        for runs in BUDGETS:
            picks[runs].append(min(readings[:runs])[1])
    return picks


def with_irace(_: Path, space: Space, searches: int) -> dict[int, list[str]]:
    script = Path(__file__).with_name("irace.R")
    command = ["Rscript", str(script), f"{space.stem}.csv", f"{space.stem}.times"]
    return {
        runs: subprocess.check_output([*command, str(runs), str(searches)], text=True).split()
        for runs in BUDGETS
    }


TUNERS: dict[str, Callable[[Path, Space, int], dict[int, list[str]]]] = {
    "assay": with_assay,
    "random": at_random,
    "optuna": with_optuna,
    "irace": with_irace,
}


def quantiles(losses: list[float]) -> tuple[float, float]:
    return statistics.median(losses), statistics.quantiles(losses, n=10)[-1]


def show(title: str, ours: float, goal: float, theirs: float | None = None, peer: str = "") -> None:
    bound = goal if theirs is None else goal * theirs
    shown = "" if theirs is None else f"{theirs:.2%}"
    ratio = "" if not theirs else f"{ours / theirs:.2f}"
    wanted = f"at most {goal:.1%}" if theirs is None else f"at most {goal}"
    verdict = "met" if ours <= bound else "missed"
    print(f"{title:<32} {ours:>10.2%} {shown:>10}  {peer:<18} {ratio:>6}  {wanted:<12} {verdict}")


def side_by_side(options: argparse.Namespace, spaces: list[Space]) -> None:
    figures = {}
    with ProcessPoolExecutor(options.jobs) as pool:
        for name in options.tuners:
            searches = options.searches if name in ("assay", "random") else options.peer_searches
            picks = [pool.submit(TUNERS[name], options.assay, space, searches) for space in spaces]
            for runs in BUDGETS:
                by_space = zip(spaces, picks, strict=True)
                losses = [s.loss(pick) for s, found in by_space for pick in found.result()[runs]]
                figures[name, runs] = quantiles(losses)
    for runs, goals in zip(BUDGETS, ((0.015, 0.06), (0.01, 0.03)), strict=True):
        for at, which in enumerate(("median", "90th percentile")):
            ours = figures.get(("assay", runs), (math.nan, math.nan))[at]
            show(f"loss, {runs} runs, {which}", ours, goals[at])
            for name in options.tuners:
                if name != "assay":
                    show("", ours, 0.5, figures[name, runs][at], name)


def small_and_flat(options: argparse.Namespace, spaces: list[Space]) -> None:
    dice = random.Random(1)
    losses = []
    gains = []
    for space in spaces:
        working = [setting for setting, time in space.times.items() if time]
        for search in range(options.searches):
            times = {setting: space.times[setting] for setting in dice.sample(working, 40)}
            small = Space(space.names, times, space.stem.with_name("small")).save()
            losses.append(small.loss(tune(options.assay, small, 160, search)[0]))
            flat = Space(space.names, dict.fromkeys(times, 1.0), space.stem.with_name("flat"))
            gains.append(tune(options.assay, flat.save(), 100, search)[1])
    show("race of 40, 90th percentile", quantiles(losses)[1], 0.02)
    show("gains claimed in a flat space", statistics.mean(gains), 0.04)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("assay", "samples", "scratch"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--tuners", nargs="+", choices=TUNERS, default=list(TUNERS))
    parser.add_argument("--searches", type=int, default=40)
    parser.add_argument("--peer-searches", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    paths = sorted(options.samples.glob("*.csv.gz"))
    spaces = [read_space(path, options.scratch) for path in paths]
    side_by_side(options, spaces)
    if "assay" in options.tuners:
        small_and_flat(options, spaces)


if __name__ == "__main__":
    main()
