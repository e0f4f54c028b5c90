#include "experiment/engine/build_clashes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/file.hpp"
#include "base/text.hpp"
#include "experiment/engine/inputs/input_folders.hpp"

namespace assay::experiment {
namespace {

constexpr const char* keep_builds_apart =
    "have each build write all that it makes to {{build}}, as with: cp -r src {{build}} && make -C "
    "{{build}}/src";

std::string list_of_files_left(const ArmSpec& arm) { return arm.build_folder.string() + ".left"; }

}  // namespace

void BuildClashes::add(const std::string& path, const std::string& fingerprint) {
  left_[path].insert(fingerprint);
  if (left_[path].size() > 1) contested_.insert(path);
}

void BuildClashes::note(const ArmSpec& arm, const Reading& reading) {
  std::string list;
  for (const std::string& path : reading.written) {
    const std::string fingerprint = fingerprint_of(path);
    add(path, fingerprint);
    list.append(path).append(1, '\0').append(fingerprint).append(1, '\0');
  }
  if (!list.empty()) base::replace_file(list_of_files_left(arm), list);
}

void BuildClashes::recall(const ArmSpec& arm) {
  const std::string list = base::read_if_present(list_of_files_left(arm), std::size_t{1} << 28);
  const auto fields = base::split(list, '\0');
  for (std::size_t at = 0; at + 1 < fields.size(); at += 2)
    add(std::string(fields[at]), std::string(fields[at + 1]));
}

void BuildClashes::refuse_reuse(const ArmSpec& arm, const Reading& reading,
                                const std::string& program, const std::string& twin) const {
  // A program that is only copied may be older than this experiment.
  for (const std::string& file : reading.files) {
    const bool is_product = left_.contains(real_path(file)) || fingerprint_of(file) == program;
    if (!is_product || !lies_in(real_path(file), real_path(arm.folder)) ||
        reading.written.contains(real_path(file)))
      continue;
    throw base::Error(base::Exit::failed,
                      fmt::format("the build of {} reused {} from an earlier build, and made the "
                                  "very same program as that of {}",
                                  arm.name, file, twin),
                      keep_builds_apart);
  }
}

void BuildClashes::refuse_overwritten(const InputGuard& inputs) const {
  for (const std::string& path : contested_) {
    if (!inputs.is_read_by_runs(path)) continue;
    throw base::Error(
        base::Exit::failed,
        fmt::format(
            "the runs read {}, which each build overwrites, so all would run the last one's", path),
        keep_builds_apart);
  }
}

}  // namespace assay::experiment
