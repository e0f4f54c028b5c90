#include <fcntl.h>

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/shard/shard.hpp"
#include "apps/shard/slicing.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

namespace assay::apps {
namespace {

// A replica has the whole batch, whatever that is.
std::vector<Slice> slices_for(const App& app, const Problem& problem) {
  if (app.type != Type::sharded) return std::vector<Slice>(problem.ranks, {0, 1});
  return slices_of(problem.batch.value(), problem.ranks);
}

std::vector<SlicedFile> sliced_files(const Problem& problem) {
  return problem.batch ? problem.batch->files : std::vector<SlicedFile>{};
}

std::string with_number(std::string text, const char* name, std::int64_t number) {
  const std::string mark = base::shell_variable(name);
  for (std::size_t at = 0; (at = text.find(mark, at)) != std::string::npos;)
    text.replace(at, mark.size(), std::to_string(number));
  return text;
}

// What one rank's folder holds, but for the sliced files.
Problem part_for(const Problem& problem, Slice slice) {
  Problem part{.decks = problem.decks, .links = problem.links};
  for (const SlicedFile& sliced : sliced_files(problem)) part.links.erase(sliced.file);
  for (auto& [name, text] : part.decks)
    text = with_number(with_number(text, offset_name, slice.offset), count_name, slice.count);
  part.decks[rank_slice_name] = fmt::format("{} {}\n", slice.offset, slice.count);
  return part;
}

// Launchers end every rank when one fails, so an exit status that may be excused must not reach
// them. It is judged from the status file.
std::string rank_script(const Problem& problem, const std::filesystem::path& folder,
                        const std::string& command) {
  std::set<int> statuses{0};
  for (const Excuse& excuse : problem.rules.excuses) statuses.insert(excuse.status);
  return fmt::format(
      "cd {}\"${{ASSAY_RANK:-0}}\" && read -r {} {} < {} || exit; {} > {} 2>&1; status=$?; "
      "echo $status > {}; case $status in {}) exit 0;; esac; tail -n 20 {} >&2; exit $status",
      base::quote((folder / "rank-").string()), offset_name, count_name, rank_slice_name, command,
      rank_output_name, rank_status_name, fmt::join(statuses, "|"), rank_output_name);
}

Stage stage_apart(const Problem& problem, const std::filesystem::path& folder) {
  const Stage& own = problem.stages[0];
  Stage stage;
  std::string command;
  for (const auto& [name, value] : own.variables) {
    if (value && differs_by_rank(*value)) {
      command += name + "=" + base::quote(*value) + " ";
    } else {
      stage.variables[name] = value;
    }
  }
  // The program stays a word of its own, by which its MPI library is found.
  command += "\"$0\" " + base::quote_all({own.argv.begin() + 1, own.argv.end()});
  const std::string& program = own.argv[0];
  const bool is_relative = program.find('/') != std::string::npos && program[0] != '/';
  stage.argv = {"sh", "-c", rank_script(problem, std::filesystem::absolute(folder), command),
                is_relative ? std::filesystem::absolute(program).string() : program};
  return stage;
}

}  // namespace

bool differs_by_rank(const std::string& text) {
  return text.find(base::shell_variable(offset_name)) != std::string::npos ||
         text.find(base::shell_variable(count_name)) != std::string::npos;
}

void check_sliced_inputs(const Problem& problem) {
  for (const SlicedFile& sliced : sliced_files(problem)) {
    const std::filesystem::path& source = problem.links.at(sliced.file);
    if (std::error_code absent; std::filesystem::exists(source, absent))
      check_sliceable(sliced, source, problem.batch->items);
  }
}

std::vector<Stage> lay_out_run(const App& app, const Problem& problem,
                               const std::filesystem::path& folder) {
  if (!app.runs_apart()) {
    lay_out(problem, folder);
    return problem.stages;
  }
  const std::vector<Slice> slices = slices_for(app, problem);
  for (int rank = 0; rank < problem.ranks; ++rank) {
    const auto own = rank_folder(folder, rank);
    lay_out(part_for(problem, slices[rank]), own);
    // Made here, since NFS may go on denying for a while a name that another host has made.
    for (const char* name : {rank_output_name, rank_status_name})
      base::File(own / name, O_WRONLY | O_CREAT | O_EXCL).write("");
  }
  for (const SlicedFile& sliced : sliced_files(problem)) {
    std::vector<std::filesystem::path> targets(slices.size());
    for (int rank = 0; rank < problem.ranks; ++rank) {
      targets[rank] = rank_folder(folder, rank) / sliced.file;
      base::make_folder(targets[rank].parent_path());
    }
    write_slices(sliced, problem.links.at(sliced.file), slices, targets);
  }
  return {stage_apart(problem, folder)};
}

std::vector<Stage> describe_run(const App& app, const Problem& problem,
                                const std::filesystem::path& folder,
                                std::vector<std::string>& lines) {
  if (!app.runs_apart()) {
    base::append(lines, lay_out_lines(problem, folder));
    return problem.stages;
  }
  const std::vector<Slice> slices = slices_for(app, problem);
  for (int rank = 0; rank < problem.ranks; ++rank) {
    const auto own = rank_folder(folder, rank);
    base::append(lines, lay_out_lines(part_for(problem, slices[rank]), own));
    for (const SlicedFile& sliced : sliced_files(problem)) {
      if (sliced.file.find('/') != std::string::npos)
        lines.push_back("mkdir -p " + base::quote((own / sliced.file).parent_path().string()));
      lines.push_back(
          slice_line(sliced, problem.links.at(sliced.file), slices[rank], own / sliced.file));
    }
  }
  return {stage_apart(problem, folder)};
}

}  // namespace assay::apps
