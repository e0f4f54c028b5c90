#include "workflow/store/events.hpp"

#include <fcntl.h>

#include <algorithm>
#include <string>

#include <fmt/format.h>

#include "base/file.hpp"
#include "base/text.hpp"
#include "workflow/store/marker.hpp"

namespace assay::workflow::store {

void append_event(const std::filesystem::path& file, std::string_view event,
                  std::string_view detail) {
  std::string line = base::printable(detail);
  std::ranges::replace_if(line, [](char letter) { return letter == '\n' || letter == '\t'; }, ' ');
  base::File(file, O_WRONLY | O_CREAT | O_APPEND, base::Exit::failed, 0644)
      .write(fmt::format("{:.6f}\t{}\t{}\n", epoch_now(), event, line));
}

std::int64_t slurm_calls_between(const std::filesystem::path& file, double from, double to) {
  const std::string text = base::read_file(file);
  std::int64_t calls = 0;
  for (const std::string_view line : base::split(text, '\n')) {
    // A row that a full disk cut short runs into the next, and is no word on the version.
    const auto fields = base::split(line, '\t');
    if (fields.size() == 3 && fields[1] == opening_event && !fields[2].empty() &&
        fields[2] != events_schema) {
      throw base::usage_error(fmt::format("{} is {}, not {}", file.string(),
                                          base::printable(fields[2].substr(0, 80)), events_schema),
                              "close the run with the version of Assay that opened it");
    }
    if (fields.size() < 2 || fields[1] != slurm_event) continue;
    const double time = base::to_number<double>(fields[0]).value_or(0);
    if (time > from && time <= to) ++calls;
  }
  return calls;
}

}  // namespace assay::workflow::store
