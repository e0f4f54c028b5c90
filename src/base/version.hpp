#pragma once

namespace assay::base {

const char* version();

}  // namespace assay::base
