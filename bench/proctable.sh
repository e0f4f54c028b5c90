# shellcheck shell=bash
# The process table of 11,136 nodes of 96 ranks, beside the same table in Flux's form.
: "${assay:?}" "${scratch:?}" "${row_format:?}"

# table_row TITLE SERIES SCALE UNIT MOST
table_row() {
  awk -v format="$row_format" -v title="$1" -v ours="$(median "$2")" \
    -v theirs="$(median "flux_$2")" -v scale="$3" -v unit="$4" -v most="$5" '
    BEGIN {
      printf format, title, sprintf("%.1f %s", ours * scale, unit),
        sprintf("%.0f %s", theirs * scale, unit), "in Flux\047s form",
        sprintf("%.2f", ours / theirs), "at most " most, (ours * scale <= most ? "met" : "missed")
    }'
}

for step in 1 4; do
  for map in block cyclic; do
    for _ in 1 2 3; do
      timed table "$(dirname "$assay")/../bench/proctable" 11136 96 "$map" "$step"
      read -r bytes flux_bytes seconds flux_seconds <"$scratch/stdout"
      record "bytes_$map$step" "$bytes"
      record "flux_bytes_$map$step" "$flux_bytes"
      record "expand_$map$step" "$seconds"
      record "flux_expand_$map$step" "$flux_seconds"
    done
    table_row "table, $map, pid steps to $step" "bytes_$map$step" 0.001 kB $((step == 1 ? 45 : 450))
    table_row '  from text to an MPIR table' "expand_$map$step" 1000 ms 50
  done
done
