#include "debug/listing.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/console.hpp"
#include "base/host_list.hpp"
#include "base/text.hpp"
#include "debug/live_job.hpp"
#include "launch/kept_tables.hpp"
#include "launch/registry.hpp"

namespace assay::debug {
namespace {

using proctable::Format;

proctable::Filter filter_given(const base::Settings& settings) {
  proctable::Filter filter{.ranks = ids_given(settings, "rank"),
                           .local_ids = ids_given(settings, "local-id")};
  for (const base::Value& value : settings.all("host")) {
    const auto hosts = base::expand_hosts(value.text);
    if (!hosts || hosts->empty())
      throw value.wrong("is not a host list", "write it like node[01-04,07]");
    if (!filter.hosts) filter.hosts.emplace();
    base::append(*filter.hosts, *hosts);
  }
  return filter;
}

Format format_given(const base::Settings& settings, bool json) {
  const auto named = settings.find("format");
  if (!named) return json ? Format::json : Format::table;
  const auto format = named->choice<Format>(proctable::format_names);
  if (json && format != Format::json)
    throw named->wrong("cannot go with --json", "give one of the two");
  return format;
}

// A pid that may be another process's by now is never listed as a rank's.
void leave_out_absent(const LiveJob& job, Format format, proctable::Filter& filter) {
  if (job.absent.empty()) return;
  if (format == Format::compact || format == Format::flux) {
    throw base::Error(base::Exit::failed,
                      "this format holds whole tables, and there is no live process for " +
                          base::describe_ids("rank", job.absent),
                      "use --format tsv or --json for the others");
  }
  base::IdSet present;
  for (int rank = 0; rank < job.table.size(); ++rank) {
    if (!job.absent.contains(rank) && (!filter.ranks || filter.ranks->contains(rank))) {
      present.add(rank);
    }
  }
  filter.ranks = std::move(present);
}

proctable::Table finished_table(const std::string& folder, const std::optional<base::Value>& run) {
  launch::KeptTable kept = launch::kept_table(folder, run ? run->text : "last");
  if (!run) {
    base::note(fmt::format(
        "{} has finished, so its pids may be others' by now{}", kept.run,
        kept.others == 0 ? "" : fmt::format("; --run chooses among {} runs", kept.others + 1)));
  }
  return std::move(kept.table);
}

proctable::Table table_named(const base::Settings& settings, const std::string& source,
                             Format format, proctable::Filter& filter) {
  std::error_code ignored;
  const bool is_folder = source != "-" && std::filesystem::is_directory(source, ignored);
  const auto run = settings.find("run");
  const bool wants_live = source.empty() || settings.find("job") || settings.find("step");
  if (run && (!is_folder || wants_live)) {
    throw run->wrong("needs a results folder, and no --job or --step",
                     "write: assay ps DIR --run NAME");
  }
  if (wants_live || (is_folder && !run && !launch::live_starts(source).empty())) {
    const LiveJob job = find_live_job(settings, source);
    leave_out_absent(job, format, filter);
    return job.table;
  }
  if (is_folder) return finished_table(source, run);
  return proctable::read_table_file(source == "-" ? "/dev/stdin" : source);
}

}  // namespace

// People write sets in any order, which the notation itself does not allow.
std::optional<base::IdSet> ids_given(const base::Settings& settings, const char* option) {
  std::optional<base::IdSet> ids;
  for (const base::Value& value : settings.all(option)) {
    if (!ids) ids.emplace();
    std::string_view text = value.text;
    if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
    for (const std::string_view part : base::split(text, ',')) {
      const auto some = base::IdSet::parse(base::trim(part));
      if (!some || some->empty())
        throw value.wrong("is not a set of numbers", "write it like 0-3,7");
      ids->add(*some);
    }
  }
  return ids;
}

std::vector<base::OptionGroup> listing_options() {
  using base::Arity;
  auto groups = live_job_options();
  groups.push_back(
      {"What to list",
       {{"run", Arity::one, "NAME", "A finished run in DIR, such as b/pair-3, or last"},
        {"rank", Arity::repeated, "SET", "Only these ranks, as in 0-3,7"},
        {"host", Arity::repeated, "HOSTLIST", "Only the ranks on these hosts"},
        {"local-id", Arity::repeated, "SET", "Only the ranks with these numbers on their node"},
        {"format", Arity::one, "FORMAT", "table (the default), tsv, compact, flux or json"}}});
  return groups;
}

void list_processes(const base::Settings& settings, const std::string& source, bool json,
                    const proctable::Sink& sink) {
  const Format format = format_given(settings, json);
  proctable::Filter filter = filter_given(settings);
  const proctable::Table table = table_named(settings, source, format, filter);
  proctable::write_table(table, format, filter, sink);
  if (!filter.ranks && !filter.hosts && !filter.local_ids) return;
  bool any = false;
  proctable::for_each(table, filter, [&](const proctable::Process& /*kept*/) { any = true; });
  if (any) return;
  base::warn(fmt::format("no rank fits: the table has {}, on {}",
                         base::counted(static_cast<std::size_t>(table.size()), "rank"),
                         base::compress_hosts(table.hosts())));
}

}  // namespace assay::debug
