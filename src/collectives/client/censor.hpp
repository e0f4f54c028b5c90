#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay::client {

/// What may be shown of a server's `text`. A server can echo a secret in any encoding, or give
/// away one that we never knew. So only ordinary words and small numbers stay, and of those only
/// the ones that are no part of `secrets`. The rest becomes `...`.
std::string censored(std::string_view text, const std::vector<std::string>& secrets);

}  // namespace assay::client
