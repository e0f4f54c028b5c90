#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/folder_lock.hpp"
#include "launch/launch.hpp"

// How another Assay, on this host or another, finds what is running. A start of Assay registers
// once, and each launch with ranks leaves a note beside its records.
namespace assay::launch {

/// Where Assay keeps what it needs between starts, under a home folder that the nodes share.
std::filesystem::path state_folder();

/// One start of Assay that launches.
struct Start {
  std::string mark;
  std::string title;             ///< "the run of ./app"
  std::filesystem::path folder;  ///< absolute; its launches' records are in live/
  bool plain = false;            ///< its commands run without `assay-rank`
  cluster::Where where;          ///< only the kind, the adapter and the options for ssh are kept
  /// These three are set on registration.
  std::string host;
  pid_t pid = 0;
  std::string flux_uri;
};

/// Keeps a start listed for as long as it lives. It never fails: where the home folder takes no
/// entry, the start's own folder gets it, if it can.
class Registration {
 public:
  explicit Registration(const Start& start);
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration();

 private:
  bool enter(const std::filesystem::path& folder, const Start& start);
  void leave();

  std::filesystem::path folder_;
  std::optional<base::FolderLock> lock_;
};

/// This user's living starts: all, or those in `folder`. The entries of dead ones are removed.
std::vector<Start> live_starts(const std::filesystem::path& folder = {});

/// A launch with ranks that is under way.
struct Note {
  std::filesystem::path records;
  int ranks = 0;
  std::string job;
  std::vector<std::string> hosts;  ///< as the scheduler names them
};

void leave_note(const Request& request, int ranks);
/// Nothing between two launches.
std::optional<Note> current_launch(const Start& start);

}  // namespace assay::launch
