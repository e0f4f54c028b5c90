#include "cli/frame/output.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include <nlohmann/json.hpp>

#include "base/console.hpp"
#include "base/json.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "report/json.hpp"

namespace assay::cli {

void print_with_warnings(const std::string& report, const std::vector<std::string>& warnings,
                         const report::Presentation& how) {
  print(report);
  if (how.format == report::Format::text && base::is_terminal(STDOUT_FILENO)) return;
  for (const std::string& warning : warnings) base::warn(warning);
}

void print(std::string_view text) {
  base::clear_live_line();
  const bool written = std::fwrite(text.data(), 1, text.size(), stdout) == text.size();
  // A reader that has seen enough, or a terminal that has gone, wants no more.
  if ((!written || std::fflush(stdout) != 0) && errno != EPIPE && errno != EIO) {
    throw base::system_error("cannot write the result to stdout");
  }
}

void print_error(const base::Error& error, bool json) {
  base::note(std::string("error: ") + error.what() + "\n  fix: " + error.fix());
  if (!json) return;
  nlohmann::ordered_json object{{"schema", "assay.error/1"},
                                {"exit", error.exit_code()},
                                {"message", base::printable(base::masked(error.what()))},
                                {"fix", base::printable(base::masked(error.fix()))}};
  for (const auto& [name, text] : error.fields())
    object[name] = base::parse_json<nlohmann::ordered_json>(text);
  std::fputs(report::json_text(object).c_str(), stdout);
}

void print_dry_run(const std::vector<std::string>& lines, bool json) {
  std::vector<std::string> shown(lines.size());
  std::ranges::transform(lines, shown.begin(), base::masked);
  const std::string text = base::join(shown, "\n") + "\n";
  if (text.find(base::secret_mark) != std::string::npos)
    base::warn("before you run these lines, put a secret back at each " +
               std::string(base::secret_mark));
  print(json ? report::json_text({{"schema", "assay.dry-run/1"}, {"commands", shown}}) : text);
}

base::OptionGroup format_options() {
  return {
      "Output",
      {{"format", base::Arity::one, "FORMAT", "text, json, csv, markdown, html or junit", "text"}}};
}

report::Presentation presentation_for(const Arguments& arguments, const std::string& folder) {
  using report::Format;
  const base::Settings settings{{arguments.flags, base::variable_layer({format_options()}),
                                 base::default_layer({format_options()})}};
  return {chosen_format<Format>(arguments, settings, report::format_names),
          base::wants_colour(STDOUT_FILENO), folder};
}

void refuse_junit(const report::Presentation& how, std::string_view subject) {
  if (how.format != report::Format::junit) return;
  throw base::usage_error(
      "--format junit lists results that pass or fail, and " + std::string(subject) + " has none",
      "use text, json, csv, markdown or html; junit is for compare, analyze and scale");
}

}  // namespace assay::cli
