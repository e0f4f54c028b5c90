#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string_view>

#include "experiment/model/history.hpp"

// `<arm>.log` in the original's form: a header and the raw output for each measured run. These
// files are a function of the journal and the arms' own logs, and are never read for samples.
namespace assay::experiment {

/// Whether the original's scripts would count runs in this file, judged by its name and its start.
bool is_block_log(const std::filesystem::path& path);

/// Keeps the block logs of an experiment of one scale level with its history.
class BlockLogs {
 public:
  /// Completes logs that a kill cut short, and refuses those that hold anything else.
  /// `raw` is the folder of the arms' own logs. `history` must outlive this.
  BlockLogs(std::filesystem::path folder, std::filesystem::path raw, const History& history);

  /// Appends the pairs that the history has gained.
  void update();

 private:
  using Sink = std::function<void(std::string_view)>;

  void heal(std::size_t arm);
  void render(std::size_t arm, std::size_t first_pair, const Sink& sink);
  void copy_output(std::size_t arm, const RunLog& log, const Sink& sink);
  std::filesystem::path log_of(std::size_t arm) const;

  std::filesystem::path folder_;
  std::filesystem::path raw_;
  const History& history_;
  std::size_t pairs_written_ = 0;
  bool warned_ = false;
};

}  // namespace assay::experiment
