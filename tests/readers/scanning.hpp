#pragma once

#include <fcntl.h>

#include <string>
#include <vector>

#include "readers/scan.hpp"
#include "support/temp_dir.hpp"

namespace assay::test {

inline readers::Scan scan_output(const std::vector<readers::MetricPattern>& metrics,
                                 const std::vector<std::string>& required,
                                 const std::string& output) {
  static const TempDir folder;
  const base::File log(folder.write("log", output), O_RDONLY);
  return readers::Scanner(metrics, required).scan(log, 0, output.size());
}

/// The samples of one pattern; a refusal is thrown, and so fails the test.
inline readers::Summary samples(const std::string& regex, const std::string& output) {
  const readers::Scan scan = scan_output({{"t", regex}}, {}, output);
  if (scan.refusal) throw std::runtime_error(regex + " was refused: " + scan.refusal->cause);
  return scan.metrics.at(0);
}

/// "LINE: cause | fix", or empty when nothing is refused.
inline std::string refusal(const std::string& regex, const std::string& output) {
  const auto found = scan_output({{"t", regex}}, {}, output).refusal;
  return found ? std::to_string(found->line) + ": " + found->cause + " | " + found->fix : "";
}

inline readers::Summary of(std::vector<double> values, std::string unit = "") {
  return readers::summarise(std::move(values), std::move(unit));
}

}  // namespace assay::test

namespace assay::readers {

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name
inline void PrintTo(const Summary& summary, std::ostream* out) {
  *out << summary.count << " from " << summary.min << " to " << summary.max << ", sum "
       << summary.sum << " '" << summary.unit << "'";
}

}  // namespace assay::readers
