"""One lab of scripts/lab, with a small disk for results, and the processes inside it."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/lab"
NODES = [f"node{number}" for number in range(1, 5)]
# Slurm's timers are shortened, since most of a soak is spent waiting for them.
SLURM_CONF = "MessageTimeout=5\nSlurmdTimeout=15"


def eventually(holds, seconds):
    end = time.time() + seconds
    while not holds():
        if time.time() > end:
            return False
        time.sleep(0.25)
    return True


@dataclass
class Process:
    pid: int  # as this machine knows it
    parent: int
    ticks: str
    program: str
    argv: list

    @staticmethod
    def read(pid):
        """None for a process that has ended, zombies included."""
        with suppress(OSError):
            stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            argv = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1]
            program = Path(os.readlink(f"/proc/{pid}/exe")).name
            return Process(int(pid), int(stat[1]), stat[19], program, argv)
        return None

    def send(self, number, to_group=False):
        """False if the process was gone, and so took no signal."""
        now = Process.read(self.pid)
        if now and now.ticks == self.ticks:
            with suppress(ProcessLookupError):
                os.kill(-self.pid if to_group else self.pid, number)
                return True
        return False


class Lab:
    """Needs a mount namespace of its own, so that the disk goes with this process."""

    def __init__(self, folder, build):
        self.folder, self.build = folder, build
        self.disk = folder / "disk"
        self.disk.mkdir(parents=True)
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", self.disk], check=True)
        self.variables = {
            "PATH": os.environ["PATH"],
            "LAB_DIR": str(folder / "lab"),
            "LAB_BIN": str(build / "bin"),
            "LAB_SHARE": str(folder.parent),
            "LAB_CONF": SLURM_CONF,
        }
        self.server = self.start("serve")
        ready = folder / "lab/ready"
        eventually(lambda: ready.exists() or self.server.poll() is not None, 150)
        if not ready.exists():
            raise RuntimeError(f"the lab did not start; see {folder}/lab/log")
        init = int((folder / "lab/init.pid").read_text())
        inits = [int((folder / f"lab/spool/{node}.pid").read_text()) for node in NODES]
        self.namespaces = {os.readlink(f"/proc/{init}/root/proc/{i}/ns/pid") for i in [1, *inits]}
        self.alice = int(self.root("id", "-u", "alice"))

    def close(self):
        self.server.send_signal(signal.SIGKILL)
        self.server.wait()

    def start(self, *words, **how):
        how.setdefault("cwd", self.folder)
        return subprocess.Popen(
            [SCRIPT, *words], env=self.variables, stdin=subprocess.DEVNULL, text=True, **how
        )

    def do(self, *words):
        child = self.start(*words, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        out, err = child.communicate()
        if child.returncode != 0:
            raise RuntimeError(f"scripts/lab {' '.join(map(str, words))} failed: {err.strip()}")
        return out.strip()

    def root(self, *argv):
        return self.do("run", *argv)

    def set_node(self, node, state):
        self.root("scontrol", "update", f"nodename={node}", f"state={state}", "reason=soak")

    def jobs(self):
        """Id, state and nodes of each job that has not ended."""
        return self.root("squeue", "-h", "-o", "%i %T %N").splitlines()

    def processes(self):
        """Alice's, on this lab's hosts alone."""
        found = []
        for entry in os.scandir("/proc"):
            with suppress(OSError):
                ours = entry.name.isdigit() and entry.stat().st_uid == self.alice
                if ours and os.readlink(f"{entry.path}/ns/pid") in self.namespaces:
                    found.append(Process.read(entry.name))
        return [process for process in found if process]

    def leftovers(self, patience):
        """A job that is completing and a process that was killed both take a while to go."""
        left = []

        def is_clean():
            left[:] = [f"leaked job: {job}" for job in self.jobs()]
            left.extend(f"stray process: {line}" for line in self.do("ps", "alice").splitlines())
            return not left

        eventually(is_clean, patience)
        return left

    def sweep(self):
        """Removes what was left, so that it is not found again."""
        for job in self.jobs():
            self.root("scancel", job.split()[0])
        for process in self.processes():
            process.send(signal.SIGKILL)
        self.leftovers(60)

    def return_to_service(self, node):
        if any(
            word in self.root("sinfo", "-h", "-n", node, "-o", "%T") for word in ("down", "drain")
        ):
            # It may come back by itself first.
            with suppress(RuntimeError):
                self.set_node(node, "resume")
