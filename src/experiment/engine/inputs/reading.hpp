#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "experiment/engine/arms.hpp"
#include "launch/opened.hpp"

namespace assay::experiment {

/// What an arm reads, as far as it is known, without what cannot be an input.
struct Reading {
  std::set<std::string> files;
  std::map<std::string, std::string> folders;  ///< each with its listing
  std::set<std::string> probed;
  std::set<std::string> state;    ///< files that it both reads and writes anew
  std::set<std::string> edited;   ///< those of them that it reads first
  std::set<std::string> written;  ///< in any way, by their real paths
  std::string unseen;             ///< why there may be more; empty if there is none
};

/// Sorts out what the warm-up of an arm touched. Where that is not all, it adds a guess.
Reading reading_of(const launch::Touched& touched, const Spec& spec, const ArmFiles& named,
                   const std::filesystem::path& working_folder,
                   const std::filesystem::path& results);

/// Adds all that lies in the folders which the command names, unless the runs write there.
void add_named_folders(const ArmFiles& named, const Spec& spec, Reading& reading);

/// Whether `path`, or a folder above it, is among `places`.
bool is_within(const std::filesystem::path& path, const std::set<std::string>& places);

/// With links followed, as far as it exists.
std::string real_path(const std::filesystem::path& path);

}  // namespace assay::experiment
