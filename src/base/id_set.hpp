#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace assay::base {

/// A set of non-negative ids, such as ranks or CPUs, kept as ranges and written `0-3,7`.
class IdSet {
 public:
  using Range = std::pair<int, int>;  ///< first and last

  IdSet() = default;
  explicit IdSet(const std::vector<int>& ids);

  /// Ascending, with no repeats and no leading zeros; brackets around the whole are allowed.
  static std::optional<IdSet> parse(std::string_view text);

  void add(int id) { add(id, id); }
  void add(int first, int last);
  void add(const IdSet& other);

  bool contains(int id) const;
  bool empty() const { return ranges_.empty(); }
  std::size_t size() const;
  std::vector<int> ids() const;
  const std::vector<Range>& ranges() const { return ranges_; }
  std::string to_string() const;

  auto operator<=>(const IdSet&) const = default;

 private:
  std::vector<Range> ranges_;
};

/// "rank 3", "ranks 0-2,5".
std::string describe_ids(std::string_view noun, const IdSet& ids);

}  // namespace assay::base
