#include "node/rank/rank_process.hpp"

#include "base/text.hpp"
#include "node/rank/records.hpp"

namespace assay::rank {
namespace {

constexpr std::string_view node_word = "assay-node/1";
constexpr std::string_view rank_word = "assay-rank/1";

std::string line_of(std::string_view word, const std::vector<std::string>& fields) {
  std::string line(word);
  for (const std::string& field : fields) {
    line += '\t';
    for (const char c : field) line += c == '\t' ? "\\x09" : c == '\n' ? "\\x0a" : std::string{c};
  }
  return line + "\t.\n";
}

std::optional<RankProcess> process_in(const std::vector<std::string_view>& fields) {
  const auto rank = base::to_number<int>(fields[5]);
  const auto local = base::to_number<int>(fields[6]);
  const auto pid = base::to_number<pid_t>(fields[7]);
  const auto ticks = base::to_number<std::uint64_t>(fields[8]);
  const auto size = base::to_number<int>(fields[4]);
  if (!rank || !local || !pid || !ticks || !size || *rank < 0) return std::nullopt;
  const auto has = [&](char flag) { return fields[9].find(flag) != std::string_view::npos; };
  return RankProcess{.rank = *rank,
                     .local = *local,
                     .pid = *pid,
                     .ticks = *ticks,
                     .host = std::string(fields[2]),
                     .executable = std::string(fields[10]),
                     .ended = has('x'),
                     .node = std::string(fields[1]),
                     .launch = std::string(fields[3]),
                     .size = *size,
                     .starts_ranks = has('s'),
                     .of_another_broker = has('b')};
}

}  // namespace

std::vector<RankProcess> started_ranks(const std::filesystem::path& file) {
  std::vector<RankProcess> ranks;
  std::map<int, std::size_t> places;
  read_records(file, 0, [&](Kind kind, int rank, std::string_view body) {
    if (kind == Kind::end && places.contains(rank)) ranks[places[rank]].ended = true;
    if (kind != Kind::start) return;
    places[rank] = ranks.size();
    RankProcess& started = ranks.emplace_back(RankProcess{.rank = rank});
    for_each_field(body, [&](std::string_view name, std::string_view value) {
      if (name == "host") started.host = value;
      if (name == "executable") started.executable = value;
      if (name == "local") started.local = base::to_number<int>(value).value_or(0);
      if (name == "pid") started.pid = base::to_number<pid_t>(value).value_or(0);
      if (name == "ticks") started.ticks = base::to_number<std::uint64_t>(value).value_or(0);
    });
  });
  return ranks;
}

std::string node_line(const std::string& node, const std::string& host) {
  return line_of(node_word, {node, host});
}

std::string process_line(const RankProcess& seen) {
  std::string flags;
  if (seen.ended) flags += 'x';
  if (seen.starts_ranks) flags += 's';
  if (seen.of_another_broker) flags += 'b';
  return line_of(rank_word,
                 {seen.node, seen.host, seen.launch, std::to_string(seen.size),
                  std::to_string(seen.rank), std::to_string(seen.local), std::to_string(seen.pid),
                  std::to_string(seen.ticks), flags, seen.executable});
}

RankProcesses parse_rank_processes(std::string_view output) {
  RankProcesses seen;
  for (const std::string_view line : base::split(output, '\n')) {
    const auto fields = base::split(line, '\t');
    if (fields.size() < 4 || fields.back() != ".") continue;
    if (fields.size() == 4 && fields[0] == node_word) seen.hosts.emplace(fields[1], fields[2]);
    if (fields.size() != 12 || fields[0] != rank_word) continue;
    if (auto rank = process_in(fields)) seen.ranks.push_back(std::move(*rank));
  }
  return seen;
}

}  // namespace assay::rank
