#include "experiment/engine/inputs/mentions.hpp"

#include <cctype>
#include <deque>
#include <map>
#include <optional>

#include "base/file.hpp"
#include "experiment/engine/inputs/input_folders.hpp"

namespace assay::experiment {
namespace {

bool is_path_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("_./+-").find(letter) != std::string_view::npos;
}

// "$DIR/lib/x" gives DIR/lib/x, lib/x and x.
std::set<std::string_view> names_within(std::string_view text) {
  constexpr std::size_t longest = 200;
  std::set<std::string_view> names;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = ++end) {
    while (end < text.size() && is_path_letter(text[end])) ++end;
    if (end - begin > longest) continue;
    for (std::size_t at = begin; at < end; ++at) {
      if (at == begin || text[at - 1] == '/') names.insert(text.substr(at, end - at));
    }
  }
  return names;
}

// A binary has a great many words, so a name is looked up in memory before the disk is asked.
class NameResolver {
 public:
  std::optional<std::string> file_for(const std::filesystem::path& folder,
                                      const std::string& name) {
    const std::string first = name.substr(0, name.find('/'));
    if (!first.empty() && first != ".." && !names_in(folder).contains(first)) return std::nullopt;
    std::string path = (folder / name).lexically_normal();
    std::error_code ignored;
    if (is_never_input(path) || !std::filesystem::is_regular_file(path, ignored))
      return std::nullopt;
    return path;
  }

 private:
  const std::set<std::string>& names_in(const std::filesystem::path& folder) {
    const auto [names, is_new] = names_.try_emplace(folder);
    if (!is_new) return names->second;
    std::error_code ignored;
    for (std::filesystem::directory_iterator entry(folder, ignored), end; entry != end;
         entry.increment(ignored)) {
      names->second.insert(entry->path().filename());
    }
    return names->second;
  }

  std::map<std::string, std::set<std::string>> names_;
};

bool is_of_the_system(const std::string& path) {
  return lies_in(path, "/usr") || lies_in(path, "/bin") || path.starts_with("/lib");
}

}  // namespace

std::set<std::string> mentioned_files(const std::set<std::string>& files,
                                      const std::filesystem::path& folder) {
  constexpr std::size_t most_files = 2000;
  std::size_t bytes_left = 16 << 20;
  NameResolver resolver;
  std::set<std::string> found;
  std::deque<std::filesystem::path> left(files.begin(), files.end());
  for (; !left.empty() && found.size() < most_files; left.pop_front()) {
    const std::filesystem::path& file = left.front();
    std::error_code ignored;
    if (is_of_the_system(file) || file_size(file, ignored) > bytes_left / 2) continue;
    const std::string text = base::read_if_present(file, bytes_left);
    bytes_left -= std::min(text.size(), bytes_left);
    // An import leaves out the ending.
    const std::set<std::string> endings{"", file.extension()};
    const std::set<std::filesystem::path> places{folder, file.parent_path()};
    for (const std::string_view name : names_within(text)) {
      for (const std::string& ending : endings) {
        for (const auto& place : places) {
          const auto path = resolver.file_for(place, std::string(name) + ending);
          if (path && !files.contains(*path) && found.insert(*path).second)
            left.emplace_back(*path);
        }
      }
    }
  }
  return found;
}

}  // namespace assay::experiment
