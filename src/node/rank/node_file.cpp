#include "node/rank/node_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <string>

#include "base/command.hpp"

namespace assay::rank {
namespace {

base::File open_node_file(const std::filesystem::path& folder) {
  base::make_folder(folder);
  return {folder / base::host_name(), O_WRONLY | O_CREAT | O_APPEND};
}

}  // namespace

NodeFile::NodeFile(const std::filesystem::path& folder, int rank)
    : file_(open_node_file(folder)), rank_(rank) {}

void NodeFile::flush() const {
  const int copy = dup(file_.fd());
  if (::close(copy) != 0) throw base::system_error("cannot write " + file_.path().string());
}

int report_fault(const std::exception& fault, const std::filesystem::path& records) {
  std::fputs((std::string(fault_prefix) + fault.what() + "\n").c_str(), stderr);
  const auto* known = dynamic_cast<const base::Error*>(&fault);
  const base::Error error =
      known != nullptr ? *known : base::Error(base::Exit::failed, fault.what(), "try again");
  try {
    if (!records.empty()) NodeFile(records, 0).write(Kind::fault, encode_fields(fields_of(error)));
  } catch (const base::Error& another) {
    std::fputs((std::string(fault_prefix) + another.what() + "\n").c_str(), stderr);
  }
  return error.exit() == base::Exit::failed ? status_own_fault : error.exit_code();
}

}  // namespace assay::rank
