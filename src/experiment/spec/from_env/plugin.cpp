#include "experiment/spec/from_env/plugin.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/decode.hpp"
#include "base/file.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"
#include "experiment/spec/from_env/launch_words.hpp"
#include "launch/log.hpp"

namespace assay::experiment {
namespace {

// Answers leave on a descriptor of their own, each ended by a NUL: the missing functions, four
// values, then a name and a command for each arm. RANDOM is fixed, or no start could resume.
constexpr const char* plugin_frame = R"sh(
exec 9>&1 >&2
: "${CLUSTER:=slurm}" "${TARGET:=100}" "${BIND:=core}" "${TIMEOUT:=$((150 + 10 * N))}"
: "${SETTLE:=20}" "${SPARE:=0}" "${FAILMAX:=5}" "${DRY_RUN:=0}" "${IFNAME:=eth0}"
: "${OUTROOT:=$PWD/results}" "${EXCLUDE_NODES:=}"
HERE=$PWD
RANDOM=1
if [ -z "$assay_decoded" ]; then
  "$BASH" -n "$1" || exit
  source "$1" 9>&-
else
  "$BASH" -n <<<"$assay_decoded" || exit
  eval "$assay_decoded" 9>&-
fi
assay_ask() { (RANDOM=1; "$@") >&9; printf '\0' >&9; }
assay_missing=
for assay_name in bench_arms bench_arm_cmd bench_ldpath bench_ppn bench_expect bench_sample_grep; do
  declare -F "$assay_name" >/dev/null || assay_missing+=" $assay_name"
done
assay_ask echo "$assay_missing"
[ -z "$assay_missing" ] || exit 0
PPN=$(bench_ppn)
assay_ask echo "$PPN"
assay_ask bench_expect "$N"
assay_ask bench_ldpath
assay_ask bench_sample_grep
for assay_name in $(bench_arms); do
  assay_ask echo "$assay_name"
  assay_ask bench_arm_cmd "$assay_name"
done
)sh";

// Empty if bash can read the file itself, which keeps its name in $BASH_SOURCE and in messages.
std::string decoded_for_bash(const std::filesystem::path& script) {
  const std::string bytes = base::read_file(script, std::size_t{4} << 20);
  std::string text = base::decode_text(bytes, script.string());
  return text == bytes ? "" : text;
}

std::vector<std::string> ask_script(const std::filesystem::path& script, int nodes) {
  const base::Captured bash =
      base::capture({{"bash", "-c", plugin_frame, "bash", script},
                     {{"N", std::to_string(nodes)}, {"assay_decoded", decoded_for_bash(script)}}});
  const std::string said = base::quoted_lines(launch::last_lines_of(bash.err));
  std::vector<std::string> answers;
  for (const auto answer : base::split(bash.out, '\0')) answers.emplace_back(base::trim(answer));
  if (!answers.empty()) answers.pop_back();
  if (!answers.empty() && !answers[0].empty()) {
    throw base::usage_error(
        fmt::format("{} does not define {}{}", script.string(), answers[0], said),
        "a script needs bench_arms, bench_arm_cmd, bench_ldpath, bench_ppn, bench_expect and "
        "bench_sample_grep; an experiment file's name ends in .toml");
  }
  if (!bash.ending.succeeded() || answers.size() < 5) {
    throw base::usage_error(fmt::format("{} {} before it had answered{}", script.string(),
                                        base::describe(bash.ending), said),
                            "try it in bash: source " + base::quote(script.string()));
  }
  if (!said.empty()) base::note(script.string() + " says:" + said);
  return answers;
}

// An awk pattern's own groups must not be taken for the sample's.
std::string without_captures(std::string_view pattern) {
  std::string text;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    std::size_t last = i;
    if (pattern[i] == '\\') last = i + 1;
    if (pattern[i] == '[') {
      last = i + (pattern.substr(i).starts_with("[^") ? 3 : 2);
      if (pattern.substr(i).starts_with("[[:")) last = i + 1;
      for (; last < pattern.size() && pattern[last] != ']'; ++last) {
        if (pattern.substr(last).starts_with("[:"))
          last = std::min(pattern.find(":]", last), pattern.size()) + 1;
      }
    }
    text += pattern[i] == '(' ? "(?:" : pattern.substr(i, last - i + 1);
    i = last;
  }
  return text;
}

ExperimentFile read_plugin_script(const std::filesystem::path& script, int nodes) {
  const auto answers = ask_script(script, nodes);
  const auto answer = [&](std::size_t index, const std::string& function) {
    const base::Value value{answers.at(index), script.string() + ": " + function};
    if (value.text.empty()) throw base::usage_error(value.origin + " prints nothing", "mend it");
    return value;
  };
  base::Value metric = answer(4, "bench_sample_grep");
  metric.text = "sample=(?:" + without_captures(metric.text) + R"()[\s:=]*(\S+))";
  ExperimentFile file{.settings = {{"ranks-per-node", {answer(1, "bench_ppn")}},
                                   {"expect", {answer(2, "bench_expect")}},
                                   {"metric", {metric}}}};
  if (!answers[3].empty()) {
    file.settings["env"] = {{"LD_LIBRARY_PATH=" + answers[3], answer(3, "bench_ldpath").origin}};
  }
  for (std::size_t i = 5; i + 1 < answers.size(); i += 2) {
    file.arms.push_back(arm_from_launch_line(answer(i + 1, "bench_arm_cmd " + answers[i])));
    file.arms.back()["name"] = {answer(i, "bench_arms")};
  }
  if (file.arms.size() < 2) {
    throw base::usage_error(script.string() + ": bench_arms names fewer than two arms",
                            "let it print their names, as in: on off");
  }
  return file;
}

Plugin plugin_at(const std::filesystem::path& path) {
  return {path.stem(), std::filesystem::absolute(path).lexically_normal(),
          path.extension() != ".toml"};
}

}  // namespace

Plugin find_plugin(const std::optional<std::filesystem::path>& file) {
  namespace fs = std::filesystem;
  if (file) return plugin_at(find_experiment(*file));
  std::error_code ignored;
  std::string name = base::variable("PLUGIN").value_or("");
  // Among the shipped experiments, a link says which one is the default.
  if (name.empty()) name = fs::weakly_canonical(shipped_experiment("default"), ignored).stem();
  const fs::path own = fs::path("plugins") / (name + ".sh");
  const bool shipped = fs::is_regular_file(shipped_experiment(name), ignored);
  if (fs::is_regular_file(own, ignored)) {
    if (shipped) {
      base::note(fmt::format("using {}, not the shipped {} and its checks (-f {} takes that)",
                             own.string(), name, name));
    }
    return plugin_at(own);
  }
  if (shipped) return plugin_at(shipped_experiment(name));
  if (fs::is_regular_file(name, ignored)) return plugin_at(name);
  throw base::Value{name, "PLUGIN"}.wrong(
      "is no file or shipped experiment, and there is no " + own.string(),
      "give the path of a TOML file or a script, or one of: " +
          base::join(shipped_experiments(), ", "));
}

ExperimentFile read_plugin(const Plugin& plugin, const base::Settings& settings,
                           const ParameterSource& parameters) {
  if (plugin.is_script && !parameters.assignments.empty()) {
    throw parameters.assignments[0].wrong("means nothing to a script", "export it instead");
  }
  if (plugin.is_script && !settings.find("nodes")) {
    throw base::usage_error("N is not set", "set it to the number of nodes, as in N=4");
  }
  ExperimentFile file = plugin.is_script
                            ? read_plugin_script(plugin.path, settings.at("nodes").count())
                            : read_experiment_file(plugin.path, parameters);
  std::ranges::stable_partition(file.arms, [](const base::Layer& arm) {
    return base::Settings{{arm}}.text("name") == "off";
  });
  return file;
}

}  // namespace assay::experiment
