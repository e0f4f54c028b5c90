#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/settings.hpp"
#include "experiment/model/design.hpp"
#include "readers/layout.hpp"

namespace assay::experiment {

/// What the flags of `assay analyze` ask for.
struct ImportRequest {
  Design design;  ///< the statistical settings and `--names`; the files give the metrics
  StopRule rule;
  bool replay = false;
  std::vector<base::Value> metrics;
  std::vector<base::Value> higher_is_better;
  std::vector<base::Value> lower_is_better;
  std::vector<base::Value> exact;
  std::optional<base::Value> format;
  std::optional<base::Value> arms;  ///< what tells the arms apart
  std::optional<std::size_t> expect;
  readers::TableRules table;
};

ImportRequest resolve_import(const base::Settings& settings);

/// A file to import.
struct Source {
  std::filesystem::path path;
  std::string name;       ///< the path, printable
  std::string arm;        ///< its arm, should each file be one
  bool labelled = false;  ///< the user named that arm
  std::string text;       ///< UTF-8, with plain line ends and no colour codes
};

/// Reads each file once, so that it may be a pipe. A log of the original's brings its rotated
/// parts.
std::vector<Source> read_sources(const std::vector<std::string>& operands);

/// `name`, with a number after it if `taken` has it in any letter case.
std::string unused_name(const std::string& name, const std::vector<std::string>& taken);

}  // namespace assay::experiment
