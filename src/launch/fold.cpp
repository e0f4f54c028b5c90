#include "launch/fold.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "base/text.hpp"

namespace assay::launch {

Fold::Fold(std::filesystem::path folder, Log& log, Outcome& outcome)
    : folder_(std::move(folder)), log_(log), outcome_(outcome) {}

bool Fold::take_new() {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, ignored)) {
    if (!entry.path().filename().string().starts_with('.')) offsets_.try_emplace(entry.path(), 0);
  }
  for (auto& [file, offset] : offsets_) {
    offset = rank::read_records(
        file, offset,
        [&](rank::Kind kind, int rank, std::string_view body) { take(kind, rank, body); });
  }
  return ended_ == outcome_.ranks.size();
}

void Fold::take(rank::Kind kind, int rank, std::string_view body) {
  if (kind != rank::Kind::out && kind != rank::Kind::err) {
    take_fields(kind, rank, rank::decode_fields(body));
    return;
  }
  RankStream& stream = streams_[{rank, kind}];
  stream.lines.add(body, log_);
  stream.last_heard = ++pieces_;
}

void Fold::take_fields(rank::Kind kind, int rank, const rank::Fields& fields) {
  const auto text = [&](const char* name) {
    const auto found = fields.find(name);
    return found == fields.end() ? std::string() : found->second;
  };
  if (rank < 0 || static_cast<std::size_t>(rank) >= outcome_.ranks.size()) {
    outcome_.repeated_rank = fmt::format("the launcher started a rank {}, in a run of {}", rank,
                                         base::counted(outcome_.ranks.size(), "rank"));
    return;
  }
  RankOutcome& result = outcome_.ranks[static_cast<std::size_t>(rank)];
  if (kind == rank::Kind::start) {
    if (result.started) outcome_.repeated_rank = fmt::format("rank {} started twice", rank);
    result.started = true;
    result.host = text("host");
    result.pid = base::to_number<pid_t>(text("pid")).value_or(0);
    result.local = base::to_number<int>(text("local")).value_or(0);
    result.cpus = base::IdSet::parse(text("cpus")).value_or(base::IdSet());
  } else if (kind == rank::Kind::seen) {
    for (const auto family : {rank::MpiFamily::openmpi, rank::MpiFamily::mpich}) {
      if (text("mpi") == rank::name_of(family)) result.loaded_mpi = family;
    }
  } else if (kind == rank::Kind::end) {
    if (!result.end) ++ended_;
    result.end = rank::ending_of(fields);
  }
}

std::string Fold::finish() {
  constexpr std::size_t streams_shown = 4;
  using Entry = const decltype(streams_)::value_type*;
  std::vector<Entry> entries;
  for (auto& entry : streams_) {
    entry.second.lines.finish(log_);
    entries.push_back(&entry);
  }
  const auto interest = [&](Entry entry) {
    const auto [rank, kind] = entry->first;
    const bool known = static_cast<std::size_t>(rank) < outcome_.ranks.size();
    const auto end = known ? outcome_.ranks[static_cast<std::size_t>(rank)].end : std::nullopt;
    const bool failed_itself = end && !end->succeeded() && !end->stopped_by;
    return std::tuple(failed_itself, kind == rank::Kind::err, entry->second.last_heard);
  };
  const auto shown = entries.begin() + static_cast<long>(std::min(entries.size(), streams_shown));
  std::ranges::partial_sort(entries, shown, std::greater{}, interest);
  std::string text;
  for (auto entry = shown; entry-- != entries.begin();) {
    const auto& [key, stream] = **entry;
    text +=
        stream.lines.last_lines(outcome_.ranks.size() > 1 ? fmt::format("[{}] ", key.first) : "");
  }
  return text;
}

}  // namespace assay::launch
