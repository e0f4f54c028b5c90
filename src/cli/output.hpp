#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "experiment/view/present.hpp"

namespace assay::experiment {
struct Stored;
}

namespace assay::cli {

/// To stdout. A result that cannot be delivered is an error.
void print(std::string_view text);

/// To stdout. Its warnings go to stderr too, unless they have just been shown on a terminal.
void print_with_warnings(const std::string& report, const std::vector<std::string>& warnings,
                         const experiment::Presentation& how);
void print_report(const experiment::History& history,
                  const std::vector<experiment::Result>& results,
                  const experiment::Presentation& how);
void print_report(const experiment::Stored& stored, const experiment::Presentation& how);

/// To stderr, and with `json` as `assay.error/1` to stdout too.
void print_error(const base::Error& error, bool json);

void print_dry_run(const std::vector<std::string>& lines, bool json);

/// `--format FORMAT`.
base::OptionGroup format_options();
experiment::Presentation presentation_for(const Arguments& arguments, const std::string& folder);

/// A usage error if `how` asks for JUnit, which has no meaning for `subject`.
void refuse_junit(const experiment::Presentation& how, std::string_view subject);

/// Exit::gate, with a word on why, if a primary result trips `--fail-if`; otherwise 0.
/// A gate that passes only for want of evidence says so.
int gate_status(const experiment::History& history, const std::vector<experiment::Result>& results);

}  // namespace assay::cli
