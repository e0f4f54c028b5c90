#include "rank/guard.hpp"

#include <unistd.h>

#include <algorithm>
#include <iterator>

#include "base/error.hpp"
#include "base/process_list.hpp"

namespace assay::rank {

int stand_guard(const std::string& mark) {
  const pid_t pid = fork();
  if (pid < 0) throw base::system_error("cannot start the guard");
  char farewell = 0;
  if (pid == 0 && read(STDIN_FILENO, &farewell, 1) != 1) {
    const auto ours = [&] {
      auto processes = base::marked_processes(mark);
      std::ranges::move(base::marked_processes(base::side_mark(mark)),
                        std::back_inserter(processes));
      return processes;
    };
    base::end_processes(ours, base::Seconds(5));
  }
  return 0;
}

}  // namespace assay::rank
