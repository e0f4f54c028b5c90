// Any text is refused with an Error, or is an entry whose inputs stay within the run's folder.
#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "apps/catalogue/parts.hpp"

namespace assay::apps {
namespace {

void check_input_name(const std::string& name) {
  if (!(std::filesystem::path("/run") / name).lexically_normal().string().starts_with("/run/")) {
    throw std::logic_error(name + " leaves the folder");
  }
}

// The parts of problem_for, but for the scripts, which would run.
void work_out(const App& app, Mode mode, int ranks) {
  const Table table(app, {.mode = mode}, ranks);
  Problem problem;
  read_inputs(table, problem);
  for (const auto& [name, text] : problem.decks) check_input_name(name);
  for (const auto& [name, target] : problem.links) check_input_name(name);
  keep_limits(table);
  judge_rules_of(table);
  if (stages_of(table, {}).back().argv.at(0).empty()) throw std::logic_error("no program");
  check_extra(table, {"-n4", "--x=1"});
}

template <typename Action>
void unless_refused(const Action& action) {
  try {
    action();
  } catch (const base::Error& error) {
    if (error.exit() != base::Exit::usage || error.fix().empty()) throw;
  }
}

void check_entry(const std::string& text) {
  unless_refused(
      [&] { base::fill_template(text, "text", [](const auto&) { return base::term_of("6"); }); });
  unless_refused([&] {
    const App app = parse_app(text, "fuzzed.toml");
    for (const Mode mode : app.modes) {
      for (const int ranks : {1, 6, 4096}) unless_refused([&] { work_out(app, mode, ranks); });
    }
  });
}

}  // namespace
}  // namespace assay::apps

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  assay::apps::check_entry({data, data + size});
  return 0;
}
