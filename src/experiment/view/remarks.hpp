#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "experiment/analysis/analysis.hpp"

namespace assay::experiment {

/// Sentences in the order first met, each said once, with the results that it is about.
class Remarks {
 public:
  explicit Remarks(const History& history) : history_(&history) {}

  /// A sentence that names no result. Here and below, an empty one is left out.
  void add(const std::string& text);
  /// About an arm at a scale, whichever rows its table has.
  void add_for_arm(const std::string& text, const Result& result);
  /// About this result alone.
  void add_for_row(const std::string& text, const Result& result);

  bool has(const std::string& text) const;

  /// A sentence names its results, unless it is about all the primary ones of `results`.
  std::vector<std::string> sentences(const std::vector<Result>& results) const;

 private:
  struct Place {
    std::string name;
    std::string metric;
    std::set<std::size_t> rows;  ///< of a table
  };
  struct Remark {
    std::string text;
    std::vector<Place> places;
  };

  Remark& remark_for(const std::string& text);
  Place& place_for(const std::string& text, const Result& result);
  std::string place_text(const Place& place) const;

  const History* history_;
  std::vector<Remark> remarks_;
};

}  // namespace assay::experiment
