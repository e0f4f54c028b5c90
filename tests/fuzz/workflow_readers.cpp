// Each reader refuses any text with a usage error, or reads it. A trace is the same in any pieces.
#include <cstdint>
#include <stdexcept>
#include <string>

#include "base/error.hpp"
#include "workflow/campaign/campaign.hpp"
#include "workflow/campaign/convert.hpp"
#include "workflow/sdiag/sdiag.hpp"

namespace assay::workflow {
namespace {

template <typename Action>
std::string refusal_of(const Action& action) {
  try {
    action();
  } catch (const base::Error& error) {
    if (error.exit() != base::Exit::usage || error.fix().empty()) throw;
    return error.what();
  }
  return "";
}

std::string rows_of(std::string_view text, std::size_t piece) {
  std::string rows;
  const std::string refusal = refusal_of([&] {
    Gate gate({"MERGE", 1, "", "", {}});
    TraceReader reader("trace", {"name", "America/New_York"});
    for (std::size_t at = 0; at < text.size(); at += piece) {
      reader.feed(text.substr(at, piece), [&](const Task& task) {
        gate.take(task);
        rows += std::to_string(task.line) + std::string(task.process);
      });
    }
  });
  return rows + refusal;
}

void check_readers(const std::string& text) {
  if (rows_of(text, text.size()) != rows_of(text, 7)) throw std::logic_error("pieces matter");
  refusal_of([&] {
    const Snapshot snapshot = parse_sdiag(text, "sdiag");
    if (rpcs_between(snapshot, snapshot, "root").all.count != 0) throw std::logic_error("RPCs");
  });
  refusal_of([&] { parse_campaign(text, "campaign"); });
  refusal_of([&] {
    ShellSettings settings;
    read_assignments(text, "controller", settings);
    convert_settings(settings);
  });
}

}  // namespace
}  // namespace assay::workflow

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  assay::workflow::check_readers({data, data + size});
  return 0;
}
