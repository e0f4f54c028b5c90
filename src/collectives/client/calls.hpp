#pragma once

#include "collectives/fabric/exchange.hpp"

namespace assay::client {

/// Makes the requests that `call` stands for.
fabric::Answer carry_out(const fabric::Call& call);

}  // namespace assay::client
