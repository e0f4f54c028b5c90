#include "experiment/engine/inputs/reading.hpp"

#include <algorithm>

#include "base/secrets.hpp"
#include "experiment/engine/inputs/input_finder.hpp"
#include "experiment/engine/inputs/input_folders.hpp"
#include "experiment/engine/inputs/mentions.hpp"
#include "experiment/store/stored_text.hpp"

namespace assay::experiment {
namespace {

namespace fs = std::filesystem;

// Python opens a module's cached form, and only looks at the source.
std::string source_of(const fs::path& file) {
  if (file.parent_path().filename() != "__pycache__") return file;
  const std::string name = file.filename();
  return file.parent_path().parent_path() / (name.substr(0, name.find('.')) + ".py");
}

bool has_any_in(const std::set<std::string>& paths, const std::string& folder) {
  const auto next = paths.lower_bound(folder + "/");
  return paths.contains(folder) || (next != paths.end() && lies_in(*next, folder));
}

// Nodes have drivers, and launchers' files, that the host of Assay lacks.
bool is_of_the_host(const std::string& path) {
  return is_within(path, {"/usr", "/lib", "/lib64", "/opt", "/var", "/tmp", "/dev"});
}

class Sorter {
 public:
  Sorter(const launch::Touched& touched, const Spec& spec, const fs::path& results)
      : spec_(spec), results_(real_path(results)), linked_(touched.linked) {
    for (const std::string& path : touched.made) made_.insert(real_path(path));
    reading.written = made_;
    for (const std::string& path : touched.updated) reading.written.insert(real_path(path));
    reading.written.insert(linked_.begin(), linked_.end());
    reading.unseen = touched.unseen;
  }

  void add(std::string path, bool was_read) {
    std::error_code ignored;
    const std::string real = real_path(path);
    // Links in a run's own folder, and those that a hook sets, stand for their targets.
    if (lies_in(real_path(fs::path(path).parent_path()), results_) || is_within(path, linked_))
      path = real;
    if (lies_in(real, results_) || is_never_input(path) || is_declared_output(spec_, real)) return;
    const fs::file_status status = fs::status(path, ignored);
    if (made_.contains(real)) {
      if (was_read && is_regular_file(status)) reading.state.insert(path);
    } else if (as_stored(path) != path || base::masked(path) != path) {
      if (was_read) reading.unseen = "the name of one of them cannot be stored";
    } else if (was_read && is_directory(status)) {
      listed_.insert(path);
    } else if (was_read && is_regular_file(status)) {
      reading.files.insert(path);
    } else if (was_read && !exists(status) && spec_.where.kind != cluster::Kind::local &&
               !is_of_the_host(path)) {
      reading.unseen = path + " is on the nodes, but not on this host";
    } else if (!was_read && !reading.written.contains(real) && !reading.files.contains(path) &&
               (is_regular_file(status) || !exists(status))) {
      reading.probed.insert(path);
    }
  }

  // Python lists each folder on its path, whatever it is after. In a folder where other things come
  // and go, only names like those of the files that were read count.
  void add_listings(const std::string& working_folder) {
    for (const std::string& folder : listed_) {
      std::set<std::string> endings;
      for (auto file = reading.files.lower_bound(folder + "/");
           file != reading.files.end() && lies_in(*file, folder); ++file) {
        if (fs::path(*file).parent_path() == folder) endings.insert(fs::path(*file).extension());
      }
      if (endings.contains(".py")) continue;
      endings.erase("");
      const std::string real = real_path(folder);
      if (!lies_in(working_folder, real) && !has_any_in(reading.written, real)) {
        reading.folders[folder] = listing_of(folder);
      } else if (!endings.empty() && !runs_python_) {
        reading.folders[folder] = listing_of(folder, endings);
      }
    }
  }

  void add_read(const std::string& path) {
    const std::string source = source_of(path);
    runs_python_ = runs_python_ || source.ends_with(".py");
    add(source, true);
  }

  Reading reading;

 private:
  const Spec& spec_;
  std::string results_;
  std::set<std::string> linked_;
  std::set<std::string> made_;
  std::set<std::string> listed_;
  bool runs_python_ = false;
};

}  // namespace

std::string real_path(const fs::path& path) {
  std::error_code failure;
  const fs::path real = fs::weakly_canonical(path, failure);
  return failure ? path : real;
}

bool is_within(const fs::path& path, const std::set<std::string>& places) {
  return places.contains(path) ||
         (path.has_relative_path() && is_within(path.parent_path(), places));
}

Reading reading_of(const launch::Touched& touched, const Spec& spec, const ArmFiles& named,
                   const fs::path& working_folder, const fs::path& results) {
  Sorter sorter(touched, spec, results);
  for (const std::string& path : touched.read) sorter.add_read(path);
  if (!touched.unseen.empty()) {
    for (const std::string& path : named.files) sorter.add(path, true);
    for (const std::string& path : mentioned_files(sorter.reading.files, working_folder))
      sorter.add(path, true);
  }
  for (const std::string& path : touched.probed) {
    if (source_of(path) == path) sorter.add(path, false);
  }
  std::ranges::set_intersection(sorter.reading.state, touched.read_first,
                                std::inserter(sorter.reading.edited, sorter.reading.edited.end()));
  sorter.add_listings(working_folder);
  return std::move(sorter.reading);
}

void add_named_folders(const ArmFiles& named, const Spec& spec, Reading& reading) {
  const auto can_be_kept = [&](const std::string& path) {
    return as_stored(path) == path && !is_declared_output(spec, path);
  };
  for (const std::string& folder : named.folders) {
    if (has_any_in(reading.written, real_path(folder))) continue;
    const Tree tree = tree_of(folder);
    std::ranges::copy_if(tree.files, std::inserter(reading.files, reading.files.end()),
                         can_be_kept);
    for (const std::string& below : tree.folders) {
      if (can_be_kept(below)) reading.folders[below] = listing_of(below);
    }
  }
}

}  // namespace assay::experiment
