#include "apps/shard/slicing.hpp"

#include <fcntl.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

namespace assay::apps {
namespace {

constexpr std::uint64_t slicing_chunk = 1 << 20;

base::Error too_few_items(const base::File& source, std::uint64_t has, std::int64_t needed) {
  return base::usage_error(fmt::format("{} holds {}, but the batch has {}", source.path().string(),
                                       base::counted(has, "item"), needed),
                           "choose a smaller --size, or a larger input");
}

void copy_range(const base::File& source, std::uint64_t begin, std::uint64_t end,
                base::File& target) {
  while (begin < end) {
    const std::string bytes = source.read_at(begin, std::min(slicing_chunk, end - begin));
    if (bytes.empty()) {
      throw base::Error(base::Exit::failed, source.path().string() + " shrank while it was sliced",
                        "leave the inputs alone while a study runs");
    }
    target.write(bytes);
    begin += bytes.size();
  }
}

// Where the line after the header starts.
std::uint64_t header_end(const base::File& source, const std::string& header) {
  if (header.empty()) return 0;
  const std::string start = source.read_at(0, header.size() + 256);
  const std::size_t end = start.find('\n');
  const std::string_view line = base::trim(std::string_view(start).substr(0, end));
  if (end != std::string::npos && line == header) return end + 1;
  throw base::usage_error(
      fmt::format("{}:1: the first line is '{}', but only a file that starts with '{}' can be "
                  "sliced",
                  source.path().string(), base::printable(line.substr(0, 60)), header),
      "give a file with that line, and then one item on each");
}

// Where each slice's lines end, after where the first one's begin.
std::vector<std::uint64_t> line_bounds(const base::File& source, std::uint64_t begin,
                                       const std::vector<Slice>& slices) {
  std::vector<std::uint64_t> bounds{begin};
  std::int64_t lines = 0;
  const auto end_line = [&](std::uint64_t at) {
    const Slice& slice = slices[bounds.size() - 1];
    if (++lines == slice.offset + slice.count) bounds.push_back(at);
  };
  bool in_line = false;
  for (std::uint64_t at = begin; bounds.size() <= slices.size();) {
    const std::string bytes = source.read_at(at, slicing_chunk);
    if (bytes.empty()) {
      if (in_line) end_line(at);
      break;
    }
    for (std::size_t i = 0; i < bytes.size() && bounds.size() <= slices.size(); ++i) {
      if (bytes[i] == '\n') end_line(at + i + 1);
    }
    in_line = bytes.back() != '\n';
    at += bytes.size();
  }
  if (bounds.size() <= slices.size())
    throw too_few_items(source, lines, slices.back().offset + slices.back().count);
  return bounds;
}

std::uint64_t array_bytes(const SlicedFile& shape, const base::File& source, std::int64_t needed) {
  const std::uint64_t size = source.size();
  const std::uint64_t each = size / shape.arrays;
  if (size % shape.arrays != 0 || each % shape.item_bytes != 0) {
    throw base::usage_error(
        fmt::format("{} has {} bytes, which are not {} of {}-byte items", source.path().string(),
                    size, base::counted(shape.arrays, "equal array"), shape.item_bytes),
        "check that it is the right file, and whole");
  }
  if (each / shape.item_bytes < static_cast<std::uint64_t>(needed))
    throw too_few_items(source, each / shape.item_bytes, needed);
  return each;
}

base::File open_to_slice(const std::filesystem::path& source) {
  // Without O_NONBLOCK, opening a pipe would wait for ever.
  base::File input(source, O_RDONLY | O_NONBLOCK, base::Exit::usage);
  if (!std::filesystem::is_regular_file(source)) {
    throw base::usage_error(source.string() + " is not a plain file, so it cannot be sliced",
                            "name a file");
  }
  return input;
}

}  // namespace

void check_sliceable(const SlicedFile& shape, const std::filesystem::path& source,
                     std::int64_t items) {
  const base::File input = open_to_slice(source);
  if (shape.item_bytes == 0) {
    line_bounds(input, header_end(input, shape.header), {{0, items}});
  } else {
    array_bytes(shape, input, items);
  }
}

void write_slices(const SlicedFile& shape, const std::filesystem::path& source,
                  const std::vector<Slice>& slices,
                  const std::vector<std::filesystem::path>& targets) {
  const base::File input = open_to_slice(source);
  // O_EXCL, since writing through a link would destroy the user's input.
  const auto create = [&](std::size_t i) {
    return base::File(targets[i], O_WRONLY | O_CREAT | O_EXCL);
  };
  if (shape.item_bytes == 0) {
    const auto bounds = line_bounds(input, header_end(input, shape.header), slices);
    for (std::size_t i = 0; i < slices.size(); ++i) {
      base::File target = create(i);
      copy_range(input, 0, bounds[0], target);
      copy_range(input, bounds[i], bounds[i + 1], target);
    }
    return;
  }
  const std::uint64_t each = array_bytes(shape, input, slices.back().offset + slices.back().count);
  for (std::size_t i = 0; i < slices.size(); ++i) {
    base::File target = create(i);
    for (std::int64_t array = 0; array < shape.arrays; ++array) {
      const std::uint64_t begin = array * each + slices[i].offset * shape.item_bytes;
      copy_range(input, begin, begin + slices[i].count * shape.item_bytes, target);
    }
  }
}

std::string slice_line(const SlicedFile& shape, const std::filesystem::path& source, Slice slice,
                       const std::filesystem::path& target) {
  const std::string from = base::quote(source.string());
  const std::string to = base::quote(target.string());
  if (shape.item_bytes == 0) {
    const std::int64_t first = slice.offset + (shape.header.empty() ? 1 : 2);
    return fmt::format("sed -n '{}{},{}p' < {} > {}", shape.header.empty() ? "" : "1p;", first,
                       first + slice.count - 1, from, to);
  }
  return fmt::format(
      "for array in $(seq 0 {}); do tail -c +$((array * $(wc -c < {}) / {} + {})) < {} | "
      "head -c {}; done > {}",
      shape.arrays - 1, from, shape.arrays, slice.offset * shape.item_bytes + 1, from,
      slice.count * shape.item_bytes, to);
}

}  // namespace assay::apps
