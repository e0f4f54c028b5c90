// What passes between Assay and its programs on the nodes, and what the kernel's files say.
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "fuzz/parsers.hpp"
#include "launch/fold.hpp"
#include "launch/kept_tables.hpp"
#include "launch/registry.hpp"
#include "node/probe/gpus.hpp"
#include "node/probe/kernel_files.hpp"
#include "node/probe/probe.hpp"
#include "node/probe/snapshot.hpp"
#include "node/probe/stack_sample.hpp"
#include "node/rank/capture.hpp"
#include "node/rank/instructions.hpp"
#include "node/rank/rank_process.hpp"
#include "placement/visibility.hpp"

namespace assay::fuzz {
namespace {

std::vector<std::string> lines_in(const std::string& text) {
  const auto lines = base::split(text, '\n');
  return {lines.begin(), lines.end()};
}

// Each part between form feeds is a record: its kind, its rank's digit and its body.
std::string framed(const std::string& text) {
  std::string records;
  for (const std::string_view part : base::split(text, '\f')) {
    if (part.size() < 2) continue;
    records += rank::encode_record(static_cast<rank::Kind>(part[0]), part[1] - '0', part.substr(2));
  }
  return records;
}

bool takes_records(const std::string& text) {
  const std::filesystem::path file = scratch().write("records/node", text);
  rank::started_ranks(file);
  launch::Log log(scratch().write("log", ""));
  launch::Outcome outcome;
  outcome.ranks.resize(2);
  launch::Fold fold(file.parent_path(), log, outcome);
  const bool has_ended = fold.take_new();
  fold.finish();
  require(launch::failure_of(outcome) || has_ended, "a good run has every end record");
  launch::survivors_of(outcome);
  launch::table_of(outcome);
  return has_ended;
}

bool takes_record_bodies(const std::string& text) { return takes_records(framed(text)); }

bool takes_instructions(const std::string& text) {
  const rank::Instructions told = rank::parse_arguments(lines_in(text));
  const auto again = surely([&] { return rank::parse_arguments(rank::to_arguments(told)); });
  require(again.size == told.size && again.start == told.start && again.records == told.records,
          "instructions come back");
  rank::cpus_on(told, "node1");
  rank::gpus_on(told, "node1");
  return true;
}

bool takes_capture(const std::string& text) {
  const auto capture = rank::decode_capture(text);
  if (!capture) return false;
  const auto again = rank::decode_capture(rank::encode_capture(*capture));
  require(again && again->stack == capture->stack && again->maps == capture->maps,
          "a capture comes back");
  return true;
}

bool takes_maps(const std::string& text) {
  takes_capture(rank::encode_capture({.maps = text, .stack = text}));
  return !rank::parse_maps(text).empty();
}

bool takes_rank_processes(const std::string& text) {
  const rank::RankProcesses seen = rank::parse_rank_processes(text);
  for (const rank::RankProcess& one : seen.ranks) {
    require(rank::parse_rank_processes(rank::process_line(one)).ranks.at(0).pid == one.pid,
            "a rank comes back");
  }
  return !seen.ranks.empty();
}

bool takes_question(const std::string& text) {
  return !node::to_arguments(node::parse_arguments(lines_in(text)).question).empty();
}

bool takes_answer_lines(const std::string& text) { return !node::join_lines(text).empty(); }

// No mutation would get past the digest.
std::string as_answer(const std::string& json) {
  return base::join(node::cut_into_lines("node1", json), "");
}

bool takes_answer(const std::string& text) {
  const auto answers = node::parse_answers(as_answer(text));
  if (answers.empty()) return false;
  const auto lines = node::answer_lines("node1", answers.at("node1"));
  require(
      node::answer_lines("node1", node::parse_answers(base::join(lines, "")).at("node1")) == lines,
      "an answer comes back");
  return true;
}

bool takes_stacks(const std::string& text) {
  const auto stacks = node::parse_stacks(as_answer(text));
  require(node::parse_stacks(base::join(node::stack_lines("node1", stacks), "")).size() ==
              stacks.size(),
          "stacks come back");
  return !stacks.empty();
}

bool takes_stack_targets(const std::string& text) {
  scratch().write("hosts", text);
  scratch().write("targets", text);
  return !node::own_targets(scratch().path(), "node1").empty();
}

bool takes_kfd(const std::string& text) {
  for (const char* name :
       {"topology/nodes/1/properties", "topology/nodes/1/gpu_id", "proc/7/vram_1"}) {
    scratch().write(std::string("kfd/") + name, text);
  }
  node::gpu_users(scratch() / "kfd",
                  node::our_gpus(scratch() / "kfd", {{"ROCR_VISIBLE_DEVICES", "0"}}));
  return !node::kfd_gpus(scratch() / "kfd").gpus.empty();
}

// The parts between form feeds are a process's stat, its later stat and its status.
bool takes_proc(const std::string& text) {
  auto parts = base::split(text, '\f');
  parts.resize(3);
  const node::Viewpoint from{.proc = scratch() / "proc",
                             .sys = scratch() / "none",
                             .self = 99,
                             .cpus = base::IdSet({0, 1})};
  std::vector<node::Snapshot> window;
  for (const std::string_view stat : {parts[0], parts[1]}) {
    scratch().write("proc/7/stat", std::string(stat));
    scratch().write("proc/7/status", std::string(parts[2]));
    scratch().write("proc/stat", std::string(parts[2]));
    window.push_back(node::take_snapshot(from, window.empty() ? nullptr : &window.back()));
  }
  node::judge(window, {.load_max = 1});
  return !window.back().strangers.empty();
}

bool takes_visible_gpus(const std::string& text) {
  const base::Variables lists{{"CUDA_VISIBLE_DEVICES", text},
                              {"ROCR_VISIBLE_DEVICES", "3,1,2"},
                              {"HIP_VISIBLE_DEVICES", text},
                              {"ZE_AFFINITY_MASK", text}};
  bool sees_one = false;
  for (const auto vendor :
       {placement::Vendor::nvidia, placement::Vendor::amd, placement::Vendor::intel}) {
    const auto entries = placement::visible_entries(vendor, lists);
    if (!entries || entries->empty()) continue;
    placement::make_visible(vendor, *entries, lists);
    sees_one = true;
  }
  return sees_one;
}

bool takes_launch_note(const std::string& text) {
  scratch().write("live/run/.launch", text);
  return launch::current_launch({.mark = "mark", .folder = scratch().path()}).has_value();
}

// An entry without a lock is a dead start's, and is removed once it has been understood.
bool takes_start(const std::string& text) {
  setenv("XDG_STATE_HOME", (scratch() / "state").c_str(), 1);
  const std::filesystem::path entry = scratch().write("state/assay/live/mark/start", text);
  require(launch::live_starts().empty(), "a start without a lock is not live");
  return !std::filesystem::exists(entry);
}

bool takes_kept_tables(const std::string& text) {
  scratch().write("processes.txt", text);
  return launch::kept_table(scratch().path(), "last").table.size() > 0;
}

Parsers& parsers() {
  static Parsers all{
      {'r', "records", takes_records},
      {'b', "record bodies", takes_record_bodies},
      {'i', "instructions", takes_instructions},
      {'c', "capture", takes_capture},
      {'m', "maps", takes_maps},
      {'s', "rank processes", takes_rank_processes},
      {'q', "question", takes_question},
      {'l', "answer lines", takes_answer_lines},
      {'a', "answer", takes_answer},
      {'t', "stacks", takes_stacks},
      {'g', "stack targets", takes_stack_targets},
      {'k', "kfd", takes_kfd},
      {'p', "proc", takes_proc},
      {'v', "visible gpus", takes_visible_gpus},
      {'n', "launch note", takes_launch_note},
      {'e', "start", takes_start},
      {'T', "kept tables", takes_kept_tables},
  };
  return all;
}

}  // namespace
}  // namespace assay::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return assay::fuzz::parsers().run(data, size);
}
