"""Shows that the oracle can fail: it must object to each forgery of a sound experiment."""

import copy
import dataclasses
import json

import oracle
import study_oracle
from faults import Fault


def forged(evidence, change):
    """With valid checksums, and as if the journal had always been so."""
    records = [json.loads(line) for line in evidence.journal.splitlines()]
    for record, (_, seen) in zip(records, evidence.seen):
        record["crc"] = seen
    change(records, [record for record in records if record["type"] in ("pair", "run")])
    times = [record.pop("crc") for record in records]
    lines = [oracle.seal(json.dumps(record).encode()[:-1]) for record in records]
    return dataclasses.replace(evidence, journal=b"\n".join(lines), seen=list(zip(lines, times)))


def drop_pair(records, pairs):
    records[:] = [record for record in records if record.get("attempt") != pairs[0]["attempt"]]


def repeat_pair(_, pairs):
    pairs[1]["runs"] = pairs[0]["runs"]


def swap_arms(_, pairs):
    for run in pairs[0]["runs"]:
        run["arm"] = 1 - run["arm"]


def invent_value(_, pairs):
    pairs[0]["runs"][0]["metrics"][0]["min"] -= 1


def blame_arm(_, pairs):
    del pairs[0]["runs"][0]["metrics"]
    pairs[0]["runs"][0]["failure"] = {"cause": "rank 0 left no end record"}


def forgeries(evidence):
    """Yields what was done, the evidence, and the kind of finding that is due."""
    replace = dataclasses.replace
    yield "a pair that was never written", forged(evidence, drop_pair), "lost pair"
    yield "a pair that counts twice", forged(evidence, repeat_pair), "wrong value"
    yield "swapped arms", forged(evidence, swap_arms), "wrong value"
    yield "a value that no run printed", forged(evidence, invent_value), "wrong value"
    cancelled = Fault("job 1", kind="job cancelled", began=0)
    blamed = replace(forged(evidence, blame_arm), faults=[cancelled])
    yield "an arm blamed for a cancelled job", blamed, "wrong blame"
    shorter = b"\n".join(evidence.journal.splitlines()[:-1])
    yield "a record that was taken back", replace(evidence, journal=shorter), "lost pair"
    altered = evidence.journal.replace(b'"count":2', b'"count":3', 1)
    yield "an altered byte", replace(evidence, journal=altered), "damaged journal"
    unended = evidence.ledger[: evidence.ledger.rindex("ended")]
    yield "a run that was cut short", replace(evidence, ledger=unended), "wrong value"
    lingering = evidence.ledger + "began 1 0 a node1\nlives 1 9999999999\n"
    yield "a rank that ran beside the others", replace(evidence, ledger=lingering), "stray process"
    reports = copy.deepcopy(evidence.reports)
    reports[0]["results"][0]["pairs"] += 1
    yield "a report with one pair more", replace(evidence, reports=reports), "wrong count"


def study_forgeries(evidence):
    for what, change, due in [
        ("never written", lambda records, runs: records.remove(runs[-1]), "lost pair"),
        ("counted twice", repeat_pair, "wrong value"),
        ("failed for nothing", lambda _, runs: runs[-1]["runs"][0].pop("metrics"), "wrong blame"),
        ("taken for a warm-up", lambda _, runs: runs[-1].update(type="warmup"), "wrong count"),
    ]:
        yield f"a study's run that was {what}", forged(evidence, change), due


def drill(lab, comparison, study):
    """Returns each forgery of the two experiments, and whether it was found out."""
    cases = [(what, oracle.judge(fake), due) for what, fake, due in forgeries(comparison)]
    cases += [(what, study_oracle.judge(fake), due) for what, fake, due in study_forgeries(study)]
    lab.root("--as", "alice", "salloc", "--no-shell", "--time=1")
    cases.append(("a job that was left", lab.leftovers(0), "leaked job"))
    lab.root("--as", "alice", "--on", "node3", "sh", "-c", "setsid sleep 60 >/dev/null 2>&1 &")
    cases.append(("a process that was left", lab.leftovers(0), "stray process"))
    lab.sweep()
    return [(what, any(f.startswith(due) for f in findings)) for what, findings, due in cases]
