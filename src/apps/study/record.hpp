#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "apps/catalogue/app.hpp"
#include "apps/judge/judge.hpp"
#include "experiment/history.hpp"
#include "experiment/store/inputs.hpp"

namespace assay::journal {
class Writer;
}

// A study's journal, and what its records add up to. docs/formats.md specifies them.
namespace assay::apps::study {

inline constexpr std::string_view study_journal_schema = "assay.study-journal/1";

using Labels = std::map<std::string, std::string>;

struct Point {
  experiment::Scale scale;
  std::optional<int> gpus;
  std::string size;
  double work = 1;
  std::string program;  ///< the measured stage, as a shell line
  std::vector<std::string> caveats;
};

/// What a study is. It is the first record.
struct Header {
  std::string app;
  std::string title;
  Type type = Type::native_mpi;
  Mode mode = Mode::smoke;
  Merit merit;
  std::vector<std::string> notes;
  std::vector<Point> points;
  std::uint64_t seed = 0;
  Labels identity;
  experiment::Inputs inputs;  ///< files, and the active installs with their fingerprints
};

/// What one start of Assay asks for.
struct Start {
  int repeats = 1;
  double threshold = 0.8;
  double confidence = 0.95;
  std::string reproduce;
  std::string mark;
  std::vector<std::pair<std::string, std::string>> context;
};

struct Run {
  std::size_t point = 0;
  bool warmup = false;
  Judgement judgement;
  double seconds = 0;      ///< all of its launches
  std::string folder;      ///< in the study's; its output is in the file FOLDER.log
  std::string command;     ///< the last launch, as a shell line
  std::string place;       ///< the job, or the host, that it ran in
  std::string audit;       ///< empty unless it was watched
  std::string last_lines;  ///< only of a failure
  std::vector<std::string> caveats;

  bool is_good() const { return judgement.is_good(); }
};

struct Stored {
  Header header;
  Start start;  ///< the latest
  std::vector<Run> runs;
  std::vector<experiment::Event> events;
  std::set<std::string> banned;
  std::string started;  ///< the time of the first start
  std::string halt;     ///< why the latest start ended early, if it did and could say so
};

/// Writes the journal, and keeps in memory exactly what reading it back would give.
class Recorder {
 public:
  /// `stored` is what the journal holds already, if anything.
  Recorder(const std::filesystem::path& path, Stored stored);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  void header(const Header& header);
  void start(const Start& start);
  void run(const Run& run);
  void inputs(const experiment::Inputs& learnt);
  /// A file that was taken for an input is one that the runs write.
  void output(const std::string& path);
  void event(const std::string& text);
  void exclude(const std::string& node, const std::string& cause);
  void halt(const std::string& cause);
  void sync();

  const Stored& stored() const { return stored_; }

 private:
  std::unique_ptr<journal::Writer> writer_;
  Stored stored_;
};

/// These take a results folder or its journal, and are safe while a study runs.
bool holds_study(const std::filesystem::path& place);
/// Nothing if the journal is missing or has no whole record.
std::optional<Stored> load_study(const std::filesystem::path& place);
Stored read_study(const std::filesystem::path& place);

}  // namespace assay::apps::study
