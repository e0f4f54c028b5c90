#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "workflow/trace/layout.hpp"
#include "workflow/trace/local_time.hpp"
#include "workflow/trace/trace.hpp"

namespace assay::workflow {

/// Makes tasks of the rows below one header.
class RowReader {
 public:
  /// A header that is not a trace's is a usage error.
  RowReader(std::string file, std::uint64_t line, std::string_view header,
            const TraceOptions& options);

  const TraceLayout& layout() const { return layout_; }
  /// Spaces around the header's separator are part of it only if the first row has them too.
  void settle_separator(std::string_view first_row);
  Task task_of(const Cells& row, std::uint64_t line);

 private:
  using Index = std::optional<std::size_t>;

  Index use(std::string_view name);
  std::string_view text(Index column) const;
  template <typename Parse>
  auto value(Index column, Parse parse) const;
  std::optional<double> instant(Index column);
  base::Error wrong(std::size_t column, const std::string& cause, std::string fix) const;

  std::string file_;
  TraceLayout layout_;
  LocalTime zone_;
  Index process_, name_, key_, native_id_, status_, exit_, submit_, start_, complete_, duration_,
      realtime_, cpus_, cpu_percent_, peak_;
  const Cells* row_ = nullptr;
  std::uint64_t line_;
};

}  // namespace assay::workflow
