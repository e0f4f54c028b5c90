#pragma once

#include <optional>
#include <string_view>

namespace assay::cluster {

/// The GPUs in one node's list of generic resources, as sinfo or scontrol spells it:
/// `gpu:a100:4(S:0-1)`, `nic:1(CNT:1),gpu(IDX:0,2)`, `(null)`. Shares of a GPU (mps, shard) count
/// for none. Nothing if the list does not tell.
std::optional<int> gpus_in_gres(std::string_view list);

}  // namespace assay::cluster
