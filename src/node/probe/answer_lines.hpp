#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// Launchers keep only short lines whole, so a node's answer travels in numbered pieces.
namespace assay::node {

/// `json` is in ASCII, on one line. Each string is for one write.
std::vector<std::string> cut_into_lines(const std::string& name, std::string_view json);

/// The JSON of each name whose pieces are all there.
std::map<std::string, std::string> join_lines(std::string_view output);

}  // namespace assay::node
