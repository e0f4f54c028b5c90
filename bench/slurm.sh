# shellcheck shell=bash
# What Assay adds to a launch on Slurm, and what it asks of the controller, in a lab of its own.
: "${assay:?}" "${scratch:?}" "${row_format:?}"

LAB_BIN=$(dirname "$assay")
program=$(realpath -m "$LAB_BIN/../examples/allreduce")
if ! reason=$(scripts/lab check 2>&1); then
  echo "Slurm figures skipped: $reason"
  exit
fi

export LAB_BIN LAB_DIR=$PWD/$scratch/lab
scripts/lab serve &
server=$!
trap 'scripts/lab down; wait' EXIT
until [[ -e $LAB_DIR/ready ]]; do kill -0 $server && sleep 0.1; done

as_alice() { (cd "$LAB_DIR/home/alice" && "$OLDPWD/scripts/lab" run --as alice "$@"); }

pmi=pmix
if ldd "$program" | grep -q mpich; then pmi=pmi2; fi
job=$(as_alice salloc --no-shell --exclusive -N2 2>&1 | sed -n 's/.*Granted job allocation //p')
pairs=2

# The journal has each run's time from the launcher's start to its end.
with_assay() {
  local seconds
  timed assay_total as_alice "$assay_path" compare --cluster slurm --job "$job" --nodes 2 --warmup 0 \
    --pairs $pairs --fresh --out runs "$program single" "$program single"
  for seconds in $(jq 'select(.type == "pair").runs[].elapsed' "$LAB_DIR/home/alice/runs/journal.jsonl"); do
    record assay_run "$seconds"
  done
}

# Timed inside the lab, so that entering it is not counted for srun.
with_srun() {
  local seconds
  timed peer as_alice hyperfine -N --runs $((2 * pairs)) --style none --export-json peer.json \
    "srun --jobid=$job -N2 --ntasks-per-node=1 --mpi=$pmi $program single"
  for seconds in $(jq '.results[0].times[]' "$LAB_DIR/home/alice/peer.json"); do
    record srun_run "$seconds"
  done
}

# requests NODES PAIRS: alice's, for a whole experiment.
requests() {
  scripts/lab run sdiag --reset >/dev/null
  timed experiment as_alice "$assay_path" compare --cluster slurm --nodes "$1" --pairs "$2" \
    --fresh --out requests true true
  scripts/lab run sdiag | sed -n 's/^\s*alice .*count:\([0-9]*\).*/\1/p'
}

assay_path=$(realpath "$assay")
interleave with_assay with_srun
figure 'an MPI run on 2 nodes' assay_run "srun $(scripts/lab run srun -V | cut -d ' ' -f 2)" srun_run 0 1.1

# whole_launch SERIES COMMAND: the warm-up is the run that learns the nodes' shapes.
whole_launch() {
  timed peer as_alice hyperfine -N --warmup 1 --runs 3 --style none --export-json whole.json "$2"
  record "$1" "$(jq '.results[0].median' "$LAB_DIR/home/alice/whole.json")"
}
run_by_assay() { whole_launch run_assay "$assay_path run --job $job --nodes 2 $launched"; }
run_by_srun() { whole_launch run_srun "srun --jobid=$job -N2 --ntasks-per-node=1 --mpi=$pmi $launched"; }

for launched in "$program single" true; do
  interleave run_by_assay run_by_srun
  figure "assay run of $(basename "${launched% *}")" run_assay srun run_srun 0 1.25
done
as_alice scancel "$job"

for nodes in 1 2 4; do
  short=$(requests $nodes 2)
  long=$(requests $nodes 12)
  awk -v format="$row_format" -v nodes=$nodes -v more=$((long - short)) 'BEGIN {
    printf format, "controller RPCs a pair, " nodes (nodes > 1 ? " nodes" : " node"), more / 10,
      "", "", "", "at most 10", (more <= 100 ? "met" : "missed")
  }'
done
