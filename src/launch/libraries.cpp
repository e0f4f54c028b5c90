#include "launch/libraries.hpp"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <optional>

#include "base/file.hpp"
#include "base/supervise.hpp"
#include "base/text.hpp"

namespace assay::launch {
namespace {

template <typename Header>
std::optional<Header> read_header(const base::File& file, std::uint64_t offset) {
  const std::string bytes = offset < file.size() ? file.read_at(offset, sizeof(Header)) : "";
  if (bytes.size() != sizeof(Header)) return std::nullopt;
  Header header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  return header;
}

// The program's own loader is asked: ldd would use the system's, which may search elsewhere.
std::optional<std::string> loader_of(const std::filesystem::path& program) {
  if (access(program.c_str(), R_OK) != 0) return std::nullopt;
  const base::File file(program, O_RDONLY);
  const auto elf = read_header<Elf64_Ehdr>(file, 0);
  if (!elf || std::memcmp(elf->e_ident, ELFMAG, SELFMAG) != 0) return std::nullopt;
  if (elf->e_ident[EI_CLASS] != ELFCLASS64) return std::nullopt;
  for (std::uint64_t i = 0; i < elf->e_phnum; ++i) {
    const auto segment = read_header<Elf64_Phdr>(file, elf->e_phoff + i * elf->e_phentsize);
    if (!segment || segment->p_type != PT_INTERP || segment->p_offset >= file.size()) continue;
    const std::string name = file.read_at(segment->p_offset, 4096);
    return name.substr(0, name.find('\0'));
  }
  return std::nullopt;
}

}  // namespace

Libraries libraries_of(const std::filesystem::path& program, const base::Command& command) {
  const auto loader = loader_of(program);
  if (!loader || !base::find_program(*loader)) return {};
  base::Command listing = command;
  // $ORIGIN is the real file's folder, not that of a link to it.
  listing.argv = {*loader, std::filesystem::canonical(program)};
  listing.variables["LD_TRACE_LOADED_OBJECTS"] = "1";
  const std::string text = base::capture(listing).out;
  Libraries libraries;
  // "name => path (address)", "name => not found", or "path (address)".
  for (std::string_view line : base::split(text, '\n')) {
    line = base::trim(line.substr(0, line.rfind(" (0x")));
    const std::size_t arrow = line.find(" => ");
    const std::string_view path = arrow == std::string_view::npos ? line : line.substr(arrow + 4);
    if (path == "not found") {
      libraries.missing.emplace_back(line.substr(0, arrow));
    } else if (arrow != std::string_view::npos || path.find('/') != std::string_view::npos) {
      libraries.found.push_back(std::filesystem::absolute(command.folder / path));
    }
  }
  return libraries;
}

}  // namespace assay::launch
