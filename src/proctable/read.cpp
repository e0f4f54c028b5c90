#include "base/error.hpp"
#include "proctable/limits.hpp"
#include "proctable/parts.hpp"

namespace assay::proctable {

Table read_table(std::string_view text, const std::string& name) {
  try {
    return from_compact(text);
  } catch (const Fault& fault) {
    throw base::usage_error(name + " is not a process table: " + fault.what(), "write it again");
  }
}

}  // namespace assay::proctable
