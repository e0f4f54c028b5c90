#include "node/stacks/modules.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include "base/file.hpp"

namespace assay::stacks {
namespace {

constexpr std::string_view vdso_name = "[vdso]";

// The kernel gives every process the same one.
std::string own_vdso() {
  const std::string maps = base::read_if_present("/proc/self/maps");
  for (const rank::Mapping& mapping : rank::parse_maps(maps)) {
    if (mapping.path != vdso_name) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return {reinterpret_cast<const char*>(mapping.start), mapping.end - mapping.start};
  }
  return "";
}

// A container has a root of its own. A file that was rebuilt meanwhile is "PATH (deleted)", so its
// successor is never read in its place.
int open_module(const Module& module) {
  const std::string process = "/proc/" + std::to_string(module.pid);
  std::error_code ignored;
  const bool is_program = std::filesystem::read_symlink(process + "/exe", ignored) == module.path;
  for (const std::string& path :
       {is_program ? process + "/exe" : process + "/root" + module.path, module.path}) {
    if (!std::filesystem::is_regular_file(path, ignored)) continue;
    if (const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC); file >= 0) return file;
  }
  return -1;
}

int find_elf(Dwfl_Module* /*module*/, void** data, const char* /*name*/, Dwarf_Addr /*start*/,
             char** file_name, Elf** elf) {
  const Module& module = *static_cast<const Module*>(*data);
  if (module.path == vdso_name) {
    static std::string image = own_vdso();
    *elf = elf_memory(image.data(), image.size());
    return -1;
  }
  const int file = open_module(module);
  if (file >= 0) *file_name = strdup(module.path.c_str());
  return file;
}

constexpr Dwfl_Callbacks file_callbacks{find_elf, dwfl_standard_find_debuginfo, nullptr, nullptr};

}  // namespace

std::vector<Module> modules_of(const rank::Capture& capture) {
  std::vector<Module> modules;
  Module current;
  bool has_code = false;
  for (const rank::Mapping& mapping : rank::parse_maps(capture.maps)) {
    if (!mapping.path.starts_with('/') && mapping.path != vdso_name) continue;
    const std::string identity = std::string(mapping.device_and_inode).append(mapping.path);
    // In a small file, several segments start in the first page.
    if (identity != current.identity ||
        (mapping.starts_file && !has_code && mapping.start != current.end && !mapping.executable)) {
      if (std::exchange(has_code, false)) modules.push_back(current);
      current = {capture.pid, std::string(mapping.path), identity, mapping.start, 0};
    }
    current.end = mapping.end;
    has_code = has_code || mapping.executable;
  }
  if (has_code) modules.push_back(current);
  return modules;
}

AddressSpace::AddressSpace(std::vector<Module> modules)
    : modules_(std::move(modules)), dwfl_(dwfl_begin(&file_callbacks), dwfl_end) {
  // Thousands of nodes would call on a debuginfod server, and wait where there is no route to it.
  unsetenv("DEBUGINFOD_URLS");
  if (!dwfl_) throw std::bad_alloc();
  for (Module& module : modules_) {
    Dwfl_Module* reported =
        dwfl_report_module(dwfl(), module.path.c_str(), module.start, module.end);
    void** data = nullptr;
    dwfl_module_info(reported, &data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    if (data != nullptr) *data = &module;
  }
  dwfl_report_end(dwfl(), nullptr, nullptr);
}

}  // namespace assay::stacks
