// Expressions, what a judge makes of an app's output, the slicing of inputs, and a study's journal.
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <string>

#include "apps/judge/judge.hpp"
#include "apps/shard/slicing.hpp"
#include "base/expression.hpp"
#include "experiment/store/records.hpp"
#include "experiment/view/present.hpp"
#include "experiment/view/study.hpp"
#include "fuzz/journals.hpp"
#include "fuzz/parsers.hpp"

namespace assay::fuzz {
namespace {

bool takes_expression(const std::string& text) {
  base::names_in_expression(text, "text");
  base::evaluate(text, "text", [](const std::string& name) {
    return base::term_of(name == "ranks" ? "6" : name);
  });
  return true;
}

bool takes_output(const std::string& text) {
  using apps::CheckKind;
  using apps::Pick;
  const apps::Source energies{R"(energy (\S+) ([\d.eE+-]+))", "", Pick::all};
  const apps::JudgeRules rules{
      .merit = apps::Source{R"(rate ([\d.]+))", "", Pick::last},
      .checks = {
          {.kind = CheckKind::never, .name = "errors", .source = {"ERROR"}},
          {.kind = CheckKind::bound,
           .name = "bound",
           .source = energies,
           .least = 0,
           .most = 1e300},
          {.kind = CheckKind::conserved,
           .name = "mass",
           .source = {R"(mass (\S+))", "", Pick::all},
           .relative = 0.1},
          {.kind = CheckKind::reference, .name = "sum", .source = {R"(sum (\d+))"}, .values = {42}},
          {.kind = CheckKind::agrees, .name = "energy", .source = energies, .relative = 0.1}}};
  const apps::Judgement judged =
      apps::judge(rules, {scratch().path(), scratch().write("output", text), 1, 0});
  if (!judged.value) return false;
  require(std::isfinite(*judged.value) && *judged.value > 0, "a figure of merit is above zero");
  require(against(judged, rules, judged.answers, "itself").value == judged.value,
          "a run agrees with itself");
  return true;
}

bool takes_batch(const std::string& text) {
  const std::filesystem::path source = scratch().write("batch", text);
  std::filesystem::remove(scratch() / "one");
  std::filesystem::remove(scratch() / "two");
  const apps::SlicedFile shape{.item_bytes = text.starts_with('#') ? 0 : 4,
                               .arrays = text.starts_with('#') ? 1 : 2,
                               .header = text.starts_with('#') ? "#" : ""};
  apps::write_slices(shape, source, {{0, 2}, {2, 1}}, {scratch() / "one", scratch() / "two"});
  surely([&] { apps::check_sliceable(shape, source, 3); });
  return true;
}

bool takes_study(const std::string& text) {
  const auto stored = experiment::load_journal(sealed_journal(text));
  // One format an input, for speed.
  return stored && stored->history.study &&
         !present(*stored->history.study, {static_cast<report::Format>(text.size() % 5)}).empty();
}

Parsers& parsers() {
  static Parsers all{
      {'x', "expression", takes_expression},
      {'o', "output", takes_output},
      {'b', "batch", takes_batch},
      {'j', "study", takes_study},
  };
  return all;
}

}  // namespace
}  // namespace assay::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return assay::fuzz::parsers().run(data, size);
}
