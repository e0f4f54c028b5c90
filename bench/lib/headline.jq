# Reads the trials of bench/headline.sh, and words their results.

def mean: add / length;
def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
def deviation: mean as $mean | (map(pow(. - $mean; 2)) | add) / (length - 1) | sqrt;
# The standard deviation that normal data of this median deviation would have.
def robust_deviation: median as $median | map(. - $median | fabs) | median * 1.4826;

# Student's two-sided 5% point: exact to two degrees of freedom, and then by Fisher's series.
def t_point:
  if . < 2 then 12.706 elif . < 3 then 4.303
  else 1.95996 + 2.3723 / . + 2.8225 / pow(.; 2) + 2.5558 / pow(.; 3) + 1.5895 / pow(.; 4) end;

def verdict_if($decided; $difference):
  if $decided | not then "undecided" elif $difference > 0 then "worse" else "better" end;

# From compare's JSON, followed by its journal.
def assay_trial:
  map(select(.type == "pair").runs) as $pairs
  | {verdict: .[0].results[0].verdict,
     runs: (($pairs | flatten | length) + (map(select(.type == "warmup")) | length)),
     in_order: [$pairs[][].elapsed],
     log_ratios: $pairs | map(sort_by(.arm) | .[1].elapsed / .[0].elapsed | log)};

# hyperfine gives no verdict. `verdict` reads its "X ± Y times faster" as one if X - Y is above 1,
# and `welch` is the test that its scripts/welch_ttest.py makes of the same runs.
def hyperfine_trial:
  .[0].results | map(. + {n: (.times | length)} | .error = pow(.stddev; 2) / .n) as [$a, $b]
  | ($b.mean - $a.mean) as $difference
  | ([$a.mean / $b.mean, $b.mean / $a.mean] | max) as $ratio
  | ($ratio * (map(pow(.stddev / .mean; 2)) | add | sqrt)) as $spread
  | ($a.error + $b.error) as $error
  | (pow($error; 2) / ([$a, $b] | map(pow(.error; 2) / (.n - 1)) | add)) as $freedom
  | {runs: ($a.n + $b.n + 2),
     verdict: verdict_if($ratio - $spread > 1; $difference),
     welch: verdict_if(($difference | fabs) > ($freedom | t_point) * ($error | sqrt); $difference)};

def tenths: . * 10 | round / 10 | tostring;
def percent: . * 100 | tenths + "%";
def padded($width): . + " " * ([$width - length, 1] | max);
def row: [., [30, 22, 16, 14]] | transpose | map(.[1] as $width | .[0] // "" | padded($width // 0))
  | "  " + add | sub(" +$"; "");

def half_interval: (length - 1 | t_point) * deviation / (length | sqrt);
def mean_text: (mean | tenths) + (if length > 1 then " ± " + (half_interval | tenths) else "" end);

# From an array of booleans, with Wilson's interval.
def share_text:
  length as $n | (map(select(.)) | length) as $k | 3.8415 as $z2
  | (($k + $z2 / 2) / ($n + $z2)) as $centre
  | (($z2 * ($k * ($n - $k) / $n + $z2 / 4) | sqrt) / ($n + $z2)) as $half
  | "\($k)/\($n) (\([$centre - $half, 0] | max * 100 | floor)-\([$centre + $half, 1] | min * 100 | ceil)%)";

def is_right: .verdict == "worse";
def is_false: .verdict == "worse" or .verdict == "better";
def of($design): map(select(.design == $design));

def design_rows(counts):
  (["Assay", of("assay")], ["fixed 100 pairs", of("fixed")],
   ["hyperfine, beyond its ±", of("hyperfine")],
   ["hyperfine, Welch's t-test", (of("hyperfine") | map(.verdict = .welch))]
   | .[0] as $name | .[1]
   | [$name, (map(counts) | share_text), (map(.runs) | mean_text), (map(.seconds) | mean_text)]
   | row);

# What the paired runs really showed. Noise is that of one run, from the spread of pairs' ratios.
def measured:
  [.[].log_ratios // empty | .[]]
  | {pairs: length, effect: (median | exp - 1), within: (2.46 * robust_deviation / (length | sqrt)),
     noise: (robust_deviation / (2 | sqrt)), with_outliers: (deviation / (2 | sqrt))};

def measured_text:
  "measured over \(.pairs) pairs: effect \(.effect | percent) ± \(.within | percent), "
  + "noise \(.noise | percent) (\(.with_outliers | percent) with outliers)";

# A trial that ends without the right verdict spends its runs for nothing. A case that came out
# easier than it was meant to be proves nothing.
def effect_report($effect; $noise; $goal):
  map(select(.effect == $effect)) | measured as $measured
  | (of("assay") | map(.runs)) as $runs
  | ((of("fixed") | map(.runs) | mean) * (of("assay") | map(select(is_right)) | length)
     / ($runs | add)) as $saving
  | "", "B is \($effect | percent) slower; \($measured | measured_text)",
    (["", "right verdicts", "runs a trial", "seconds"] | row), design_rows(is_right),
    "  Assay needs \($saving | tenths)x fewer runs for a right verdict than the fixed design; "
    + "goal at least \($goal)x: "
    + (if $saving < $goal then "missed"
       elif $measured.effect > 1.2 * $effect or $measured.noise < 0.8 * $noise
       then "not tested, as the case was too easy" else "met" end);

def null_report:
  map(select(.effect == 0)) | map(select(.relabelled)) as $again | map(select(.relabelled | not))
  | ($again | of("assay") | map(if is_false then 1 else 0 end) | mean) as $rate
  | [.[].in_order // empty | . as $times | range(0; length - 19; 20) | $times[.:. + 20] | median]
    as $levels
  | "", "Identical arms under a drifting load; \(measured | measured_text)",
    "  the median of 20 runs in a row drifted between \($levels | min * 1e3 | round) and "
    + "\($levels | max * 1e3 | round) ms",
    (["", "false verdicts", "runs a trial", "seconds"] | row), design_rows(is_false),
    (["Assay, new coins", ($again | of("assay") | map(is_false) | share_text)] | row),
    (["fixed 100 pairs, new coins", ($again | of("fixed") | map(is_false) | share_text)] | row),
    "  Assay is wrong in \($rate | percent) of the recorded experiments with new coins; "
    + "goal at most 5%: " + (if $rate <= 0.05 then "met" else "missed" end);

def report($noise): effect_report(0.05; $noise; 3), effect_report(0.3; $noise; 8), null_report;
