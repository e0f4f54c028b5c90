#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "launch/log.hpp"
#include "launch/outcome.hpp"
#include "rank/records.hpp"

namespace assay::launch {

/// Moves what the ranks of one run recorded into the log and the outcome.
class Fold {
 public:
  /// `outcome.ranks` has its final size.
  Fold(std::filesystem::path folder, Log& log, Outcome& outcome);

  /// Takes whatever is new in the nodes' files. True once every rank has an end record.
  bool take_new();

  /// Completes the log. Returns the last lines of the streams most likely to explain a failure.
  std::string finish();

 private:
  struct RankStream {
    LineJoiner lines;
    std::uint64_t last_heard = 0;
  };

  void take(rank::Kind kind, int rank, std::string_view body);
  void take_fields(rank::Kind kind, int rank, const rank::Fields& fields);

  std::filesystem::path folder_;
  Log& log_;
  Outcome& outcome_;
  std::map<std::filesystem::path, std::uint64_t> offsets_;
  std::map<std::pair<int, rank::Kind>, RankStream> streams_;
  std::uint64_t pieces_ = 0;
  std::size_t ended_ = 0;
};

}  // namespace assay::launch
