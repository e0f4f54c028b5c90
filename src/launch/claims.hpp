#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/file.hpp"

namespace assay::launch {

/// Names that one Assay of this machine holds at a time, whoever its user is. Each is an abstract
/// Unix socket, which needs no file or privilege, and goes with its process however that ends.
class Claims {
 public:
  /// Whether the name is ours now.
  bool take(const std::string& name);
  void keep_only(const std::vector<std::string>& names);

  /// "another Assay (process 12)". Of another user's, it tells no more than that.
  static std::string holder_of(const std::string& name);

 private:
  std::map<std::string, base::Descriptor> held_;
};

}  // namespace assay::launch
