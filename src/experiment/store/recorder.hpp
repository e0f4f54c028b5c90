#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "experiment/store/records.hpp"

namespace assay::experiment {

/// Writes the journal, and keeps in memory exactly what reading it back would give.
class Recorder {
 public:
  /// `stored` is what the journal holds already, if anything.
  Recorder(const std::filesystem::path& path, Stored stored);

  /// The first record of a journal.
  void experiment(const Spec& spec, std::uint64_t seed, const Inputs& inputs, bool mpi);
  /// Each start of Assay. It voids any pair that was in flight.
  void start(const StopRule& rule, const std::string& reproduce, const std::string& mark,
             const Context& context);

  /// The design's metrics with their rows and directions, before the first run that has values.
  void rows(const std::vector<Metric>& metrics);

  /// Returns a number that this scale has never had.
  std::uint64_t begin_pair(std::size_t scale);
  void pair(std::size_t scale, const Pair& pair);
  /// Does nothing unless a pair is in flight.
  void void_pair(std::size_t scale, const std::string& cause);
  void warmup(std::size_t scale, const Run& run);
  void event(std::size_t scale, const std::string& text);
  void halt(std::size_t scale, Halt halt, const std::string& cause);
  /// More inputs, or new fingerprints of known ones, which only running has shown.
  void inputs(const Inputs& learnt);
  /// A file that was taken for an input is one that the runs write.
  void output(const std::string& path);

  /// Does nothing if the scale has it already.
  void caveat(std::size_t scale, const std::string& text);
  /// What every later run at this scale must print for `--same`.
  void answer(std::size_t scale, const std::vector<std::string>& values);
  /// A program whose command hid its MPI was seen to load one.
  void saw_mpi(std::size_t scale);
  /// No later start uses this node either.
  void exclude(const std::string& node, const std::string& cause);

  /// `action` is called whenever a pair has become durable.
  void after_each_pair(std::function<void()> action) { after_pair_ = std::move(action); }

  void sync() { writer_.sync(); }
  const Stored& stored() const { return stored_; }

 private:
  void write(const journal::Record& record);

  journal::Writer writer_;
  Stored stored_;
  std::function<void()> after_pair_;
};

}  // namespace assay::experiment
