#include "launch/known_shapes.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

namespace assay::launch {

std::map<std::string, node::Answer> recall_shapes(const std::filesystem::path& file,
                                                  const std::vector<std::string>& names) {
  if (file.empty()) return {};
  auto answers = node::parse_answers(base::read_if_present(file, std::size_t{1} << 28));
  if (!std::ranges::all_of(names, [&](const std::string& name) { return answers.contains(name); }))
    answers.clear();
  return answers;
}

void remember_shapes(const std::filesystem::path& file,
                     const std::map<std::string, node::Answer>& answers) {
  namespace fs = std::filesystem;
  std::error_code failure;
  if (file.empty() || (fs::create_directories(file.parent_path(), failure), failure)) return;
  const auto too_old = fs::file_time_type::clock::now() - std::chrono::weeks(1);
  for (const auto& entry : fs::directory_iterator(file.parent_path(), failure)) {
    if (entry.last_write_time(failure) < too_old) fs::remove(entry.path(), failure);
  }
  std::string text;
  for (const auto& [name, answer] : answers)
    text += base::join(node::answer_lines(name, answer), "");
  try {
    base::replace_file(file, text);
  } catch (const base::Error& error) {
    base::warn(std::string("the next run must ask the nodes again: ") + error.what());
  }
}

}  // namespace assay::launch
