#pragma once

#include "fabric/exchange.hpp"

namespace assay::courier {

/// Makes the requests that `call` stands for.
fabric::Answer carry_out(const fabric::Call& call);

}  // namespace assay::courier
