#include "base/version.hpp"

namespace assay::base {

const char* version() { return ASSAY_VERSION; }

}  // namespace assay::base
