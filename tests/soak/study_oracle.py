"""Judges a finished `assay scale` as oracle.py does a comparison. Point N has N + 1 ranks."""

import json
from collections import Counter

from oracle import check_alone, check_lines, read_ledger, runs_of


def check_values(runs, ranks):
    good = [run for run in runs if run["value"] is not None]
    used = Counter(run["value"] for run in good)
    yield from (f"wrong value: {value} counts twice" for value in used if used[value] > 1)
    for run in good:
        rank = ranks.get(run["value"])
        world = [v for v in ranks if rank and ranks[v].world_sum == rank.world_sum]
        if len(world) != run["point"] + 1 or not all(ranks[value].ended for value in world):
            yield f"wrong value: {run['value']} is not from a finished run of point {run['point']}"
        yield from check_alone(world, ranks)


def check_causes(runs, ranks, faults):
    failures = [run["why"] for run in runs if run["value"] is None]
    if len(failures) > sum(bool(fault.may_blame) for fault in faults):
        yield f"wrong blame: the program failed after {[f.kind for f in faults]}: {failures}"
    counted = [ranks[run["value"]] for run in runs if run["value"] in ranks]
    worlds = {rank.world_sum for rank in counted}
    for rank in (rank for rank in ranks.values() if rank.world_sum not in worlds):
        # A warm-up may go by before a fault shows, so the span reaches two runs back.
        start = sorted([0, 0] + [c.began for c in counted if c.began < rank.began])[-2]
        end = min((c.ended for c in counted if c.began > rank.began), default=float("inf"))
        if not any(fault.began < end and fault.ended > start for fault in faults):
            yield f"lost pair: the run of {rank} was dropped with no fault"


def check_reports(runs, evidence):
    for report in evidence.reports:
        for index, point in enumerate(report["points"]):
            own = [run for run in runs if run["point"] == index]
            # A failed warm-up counts among a point's failures.
            values = [run["value"] for run in own if not run["warmup"] or run["value"] is None]
            good = [value for value in values if value is not None]
            expected = {"values": good, "runs": evidence.pairs, "failures": values.count(None)}
            reported = {name: point[name] for name in expected}
            if reported != expected or len(good) != evidence.pairs:
                yield f"wrong count: {reported} is reported, but the journal holds {values}"


def judge(evidence):
    runs = [
        {
            "point": record["scale"],
            "warmup": record["type"] == "warmup",
            "value": run["metrics"][0]["max"] if "metrics" in run else None,
            "why": run["app"]["why"],
        }
        for record in map(json.loads, evidence.journal.splitlines())
        for run in runs_of([record])
    ]
    ranks = read_ledger(evidence.ledger)
    return [
        *check_lines(evidence),
        *check_values(runs, ranks),
        *check_causes(runs, ranks, evidence.faults),
        *check_reports(runs, evidence),
    ]
