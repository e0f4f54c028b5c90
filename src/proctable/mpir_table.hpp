#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

#include "proctable/parts.hpp"

namespace assay::proctable {

/// An `Entry{host, executable, pid}` for each rank, as MPIR lays them out. The names last as long
/// as the table.
template <typename Entry>
std::vector<Entry> mpir_table(const Table& table) {
  std::vector<Entry> entries;
  entries.reserve(static_cast<std::size_t>(table.size()));
#ifdef MADV_POPULATE_WRITE
  // Half of the time goes in page faults, unless the pages are asked for at once. It is only a
  // hint.
  constexpr std::size_t page = 4096;
  auto* bytes = reinterpret_cast<char*>(entries.data());
  const std::size_t size = entries.capacity() * sizeof(Entry);
  const std::size_t to_page = -reinterpret_cast<std::uintptr_t>(bytes) % page;
  if (size > page) ::madvise(bytes + to_page, size - page, MADV_POPULATE_WRITE);
#endif
  const Table::Parts& parts = table.parts();
  parts.for_each([&](std::size_t node, pid_t pid, std::size_t program) {
    entries.emplace_back() = {parts.hosts[node].c_str(), parts.executables[program].c_str(), pid};
  });
  return entries;
}

}  // namespace assay::proctable
