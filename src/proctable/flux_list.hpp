#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "proctable/json_scan.hpp"
#include "proctable/parts.hpp"

namespace assay::proctable {

/// One of the parallel lists of Flux's reply: integers, or names as prefixes with integer suffixes.
/// It is counted as it is parsed, and expanded only as it is read.
class FluxList {
 public:
  explicit FluxList(bool of_names) : of_names_(of_names) {}
  void take(const JsonEvent& event);
  int size() const { return size_; }

  struct Item {
    int value;
    int place;  ///< in its run
    bool ascending;
    int prefix;
  };
  Item next();
  std::string name_of(const Item& item) const;

 private:
  struct Entry {
    int delta, span, repeat, prefix;
    bool restarts;  // from 0, as each prefix's suffixes do
  };
  void take_number(const JsonEvent& event, int depth);
  void add(int delta, int span, int repeat);

  bool of_names_;
  Names prefixes_{Names::Kind::executable};
  std::vector<Entry> entries_;
  int size_ = 0;

  std::vector<int> pending_;
  int prefix_ = -1;
  bool restarts_ = true;

  std::size_t entry_ = 0;
  int round_ = 0;
  int place_ = 0;
  int value_ = 0;
};

}  // namespace assay::proctable
