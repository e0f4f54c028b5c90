#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/frame/command.hpp"
#include "report/format.hpp"

namespace assay::cli {

/// To stdout. A result that cannot be delivered is an error.
void print(std::string_view text);

/// To stdout. Its warnings go to stderr too, unless they have just been shown on a terminal.
void print_with_warnings(const std::string& report, const std::vector<std::string>& warnings,
                         const report::Presentation& how);

/// To stderr, and with `json` as `assay.error/1` to stdout too.
void print_error(const base::Error& error, bool json);

void print_dry_run(const std::vector<std::string>& lines, bool json);

/// What `--json` or `--format` asks for. `names` lists the enumerators in order.
template <typename Format>
Format chosen_format(const Arguments& arguments, const base::Settings& settings,
                     std::span<const std::string_view> names) {
  if (arguments.json && !arguments.flags.contains("format")) return Format::json;
  const auto format = settings.at("format").choice<Format>(names);
  if (arguments.json && format != Format::json) {
    throw settings.at("format").wrong("cannot go with --json", "leave out one of the two");
  }
  return format;
}

/// `--format FORMAT`.
base::OptionGroup format_options();
report::Presentation presentation_for(const Arguments& arguments, const std::string& folder);

/// A usage error if `how` asks for JUnit, which has no meaning for `subject`.
void refuse_junit(const report::Presentation& how, std::string_view subject);

}  // namespace assay::cli
