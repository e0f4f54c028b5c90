#include "base/text.hpp"
#include "node/rank/capture.hpp"
#include "node/rank/records.hpp"

// Fields, a NUL, the maps, a NUL, the stack.
namespace assay::rank {

std::string encode_capture(const Capture& capture) {
  Fields fields{{"pid", std::to_string(capture.pid)},
                {"why_not", capture.why_not},
                {"state", capture.state},
                {"wait_channel", capture.wait_channel},
                {"counter", std::to_string(capture.program_counter)},
                {"address", std::to_string(capture.stack_address)},
                {"bytes", std::to_string(capture.stack.size())}};
  for (const auto& [number, value] : capture.registers) {
    fields[std::to_string(number)] = std::to_string(value);
  }
  return encode_fields(fields) + '\0' + capture.maps + '\0' + capture.stack;
}

std::optional<Capture> decode_capture(std::string_view bytes) {
  const std::size_t first = bytes.find('\0');
  const std::size_t second = bytes.find('\0', first + 1);
  if (second == std::string_view::npos) return std::nullopt;
  Capture capture{.maps = std::string(bytes.substr(first + 1, second - first - 1)),
                  .stack = std::string(bytes.substr(second + 1))};
  bool whole = false;
  for_each_field(bytes.substr(0, first), [&](std::string_view name, std::string_view value) {
    const std::uint64_t large = base::to_number<std::uint64_t>(value).value_or(0);
    if (name == "pid") capture.pid = static_cast<pid_t>(large);
    if (name == "why_not") capture.why_not = value;
    if (name == "state") capture.state = value;
    if (name == "wait_channel") capture.wait_channel = value;
    if (name == "counter") capture.program_counter = large;
    if (name == "address") capture.stack_address = large;
    if (name == "bytes") whole = large == capture.stack.size();
    if (const auto number = base::to_number<int>(name)) capture.registers[*number] = large;
  });
  if (!whole) return std::nullopt;
  return capture;
}

std::vector<Mapping> parse_maps(std::string_view maps) {
  std::vector<Mapping> mappings;
  for (const std::string_view line : base::split(maps, '\n')) {
    const auto fields = base::words(line);
    if (fields.size() < 5) continue;
    const char* end = line.data() + line.size();
    Mapping mapping{.executable = fields[1].find('x') != std::string_view::npos,
                    .starts_file = fields[2].find_first_not_of('0') == std::string_view::npos,
                    .device_and_inode = {fields[3].data(), fields[4].data() + fields[4].size()}};
    const char* dash = std::from_chars(line.data(), end, mapping.start, 16).ptr;
    std::from_chars(dash + 1, end, mapping.end, 16);
    if (fields.size() > 5) mapping.path = {fields[5].data(), end};
    mappings.push_back(mapping);
  }
  return mappings;
}

}  // namespace assay::rank
