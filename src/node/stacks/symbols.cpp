#include "node/stacks/symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/text.hpp"

namespace assay::stacks {
namespace {

template <typename Type>
using Allocated = std::unique_ptr<Type, decltype([](void* memory) { std::free(memory); })>;

std::string shortened(std::string_view bytes, std::size_t most) {
  std::string text = base::printable(bytes);
  std::ranges::replace_if(text, [](char c) { return c == '\t' || c == '\n'; }, ' ');
  if (text.size() <= most) return text;
  while ((static_cast<unsigned char>(text[most]) & 0xC0U) == 0x80U) --most;
  return text.substr(0, most) + "...";
}

// Without a symbol's version or the suffix of a compiler's clone, and by the name that users call.
std::string function_name(std::string_view symbol) {
  std::string name(symbol.substr(0, symbol.find_first_of("@.", 1)));
  if (name.starts_with("PMPI_") || name.starts_with("pmpi_")) name.erase(0, 1);
  if (name.starts_with("_Z")) {
    const Allocated<char> plain(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr));
    if (plain) name = plain.get();
  }
  return shortened(name, 400);
}

std::string file_name(std::string_view path) {
  return shortened(path.substr(path.rfind('/') + 1), 120);
}

std::string place_of(const char* file, Dwarf_Word line) {
  return file == nullptr || line == 0 ? "" : file_name(file) + ":" + std::to_string(line);
}

std::string symbol_at(Dwfl_Module* module, Dwarf_Addr address) {
  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* name =
      dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  // In a stripped file, the nearest symbol is often another function's.
  return name != nullptr && offset < symbol.st_size ? function_name(name) : "";
}

std::string inlined_name(Dwarf_Die* scope) {
  for (const unsigned kind : {DW_AT_linkage_name, DW_AT_name}) {
    Dwarf_Attribute attribute;
    const char* name = dwarf_formstring(dwarf_attr_integrate(scope, kind, &attribute));
    if (name != nullptr) return function_name(name);
  }
  return "";
}

std::string caller_place(Dwarf_Die* unit, Dwarf_Die* scope) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr(scope, DW_AT_call_file, &attribute), &file) != 0 ||
      dwarf_formudata(dwarf_attr(scope, DW_AT_call_line, &attribute), &line) != 0 ||
      dwarf_getsrcfiles(unit, &files, nullptr) != 0) {
    return "";
  }
  return place_of(dwarf_filesrc(files, file, nullptr, nullptr), line);
}

// The inlined calls that hold `address`, outermost first. A function may lie within a namespace, a
// Fortran module or another function, none of which covers its addresses.
bool find_inlined(Dwarf_Die* parent, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
  Dwarf_Die child;
  for (int end = dwarf_child(parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if (dwarf_haspc(&child, address) == 1) {
      if (tag == DW_TAG_inlined_subroutine) calls.push_back(child);
      find_inlined(&child, address, calls);
      return true;
    }
    const bool may_hold =
        tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram;
    if (may_hold && find_inlined(&child, address, calls)) return true;
  }
  return false;
}

// elfutils' index takes an address between two units for the earlier one's, and lacks the units of
// Clang and its offspring, which write no .debug_aranges.
Dwarf_Die* unit_at(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit != nullptr && dwarf_haspc(unit, address - bias) == 1) return unit;
  unit = dwfl_module_nextcu(module, nullptr, &bias);
  while (unit != nullptr && dwarf_haspc(unit, address - bias) != 1) {
    unit = dwfl_module_nextcu(module, unit, &bias);
  }
  return unit;
}

std::vector<node::Frame> frames_at(Dwfl_Module* module, Dwarf_Addr address,
                                   const std::string& name) {
  if (module == nullptr) return {{"", name, ""}};
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = unit_at(module, address, bias);
  if (unit == nullptr) return {{symbol_at(module, address), name, ""}};
  std::string place;
  if (Dwarf_Line* source = dwarf_getsrc_die(unit, address - bias)) {
    int line = 0;
    dwarf_lineno(source, &line);
    place = place_of(dwarf_linesrc(source, nullptr, nullptr), static_cast<Dwarf_Word>(line));
  }
  std::vector<Dwarf_Die> calls;
  find_inlined(unit, address - bias, calls);
  std::vector<node::Frame> frames;
  frames.reserve(calls.size() + 1);
  std::ranges::reverse(calls);
  for (Dwarf_Die& call : calls) {
    frames.push_back({inlined_name(&call), name, std::exchange(place, caller_place(unit, &call))});
  }
  frames.push_back({symbol_at(module, address), name, place});
  return frames;
}

}  // namespace

const std::vector<node::Frame>& Symbols::at(const Module& module, std::uint64_t address) {
  auto known = files_.find(module.identity);
  if (known == files_.end()) {
    known = files_.emplace(module.identity, File{AddressSpace({module}), {}}).first;
  }
  File& file = known->second;
  const auto [entry, is_new] = file.by_offset.try_emplace(address - module.start);
  if (is_new) {
    const std::uint64_t there = file.space.modules().front().start + entry->first;
    std::string_view path = module.path;
    if (path.ends_with(" (deleted)")) path = path.substr(0, path.rfind(' '));
    entry->second = frames_at(dwfl_addrmodule(file.space.dwfl(), there), there, file_name(path));
  }
  return entry->second;
}

}  // namespace assay::stacks
