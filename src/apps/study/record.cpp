#include "apps/study/record.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/file.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "experiment/store/record_names.hpp"
#include "experiment/store/results_folder.hpp"
#include "journal/journal.hpp"

namespace assay::apps::study {
namespace {

using experiment::spelling_of;
using experiment::spelt;
using journal::Record;

void require(bool holds, const std::string& fault) {
  if (!holds) throw std::out_of_range(fault);
}

// The library's own conversion would cut a fraction short, and wrap a number that does not fit.
template <typename Whole>
Whole whole_field(const Record& record, const std::string& key, Whole least,
                  Whole most = std::numeric_limits<Whole>::max()) {
  const Record& field = record.at(key);
  const auto number = base::to_number<Whole>(field.dump());
  if (number && *number >= least && *number <= most) return *number;
  throw std::out_of_range(
      fmt::format("'{}' is not a whole number from {} to {}", key, least, most));
}

double fraction_field(const Record& record, const std::string& key) {
  const double number = record.at(key);
  require(number > 0 && number < 1, "'" + key + "' is not between 0 and 1");
  return number;
}

double positive_field(const Record& record, const std::string& key) {
  const double number = record.at(key);
  require(number > 0, "'" + key + "' is not above zero");
  return number;
}

Point take_point(const Record& record) {
  Point point{.scale = {whole_field(record, "nodes", 1), whole_field(record, "ranks", 1)},
              .size = record.at("size"),
              .work = positive_field(record, "work"),
              .program = record.at("program"),
              .caveats = record.at("caveats").get<std::vector<std::string>>()};
  if (record.contains("gpus")) point.gpus = whole_field(record, "gpus", 0, point.scale.ranks);
  return point;
}

void take_inputs(const Record& record, Header& header) {
  for (const Record& input : record.at("inputs")) {
    header.inputs[input.at("path").get<std::string>()] = {
        spelt<experiment::Role>(input.at("role"), experiment::role_names), input.at("fingerprint")};
  }
}

Header take_header(const Record& record) {
  require(record.at("schema").get<std::string>() == study_journal_schema, "its schema is unknown");
  const Record& merit = record.at("merit");
  Header header{.app = record.at("app"),
                .title = record.at("title"),
                .type = spelt<Type>(record.at("app_type"), type_names),
                .mode = spelt<Mode>(record.at("mode"), mode_names),
                .merit = {merit.at("name"), merit.at("unit"),
                          spelt<MeritKind>(merit.at("kind"), merit_kind_names)},
                .notes = record.at("notes").get<std::vector<std::string>>(),
                .seed = whole_field<std::uint64_t>(record, "seed", 0),
                .identity = record.at("identity").get<Labels>()};
  for (const Record& point : record.at("points")) header.points.push_back(take_point(point));
  require(!header.points.empty(), "a study needs a point");
  const auto ranks_of = [](const Point& point) { return point.scale.ranks; };
  require(std::ranges::adjacent_find(header.points, std::greater_equal{}, ranks_of) ==
              header.points.end(),
          "the points' ranks do not ascend");
  take_inputs(record, header);
  return header;
}

Start take_start(const Record& record) {
  Start start{whole_field(record, "repeats", 1), fraction_field(record, "threshold"),
              fraction_field(record, "confidence"), record.at("reproduce"), record.at("mark")};
  for (const Record& item : record.at("context"))
    start.context.emplace_back(item.at(0).get<std::string>(), item.at(1).get<std::string>());
  return start;
}

Run take_run(const Record& record, const Header& header) {
  Run run{.point = whole_field<std::size_t>(record, "point", 0, header.points.size() - 1),
          .warmup = record.at("warmup"),
          .judgement = {.state = spelt<CheckState>(record.at("check"), check_state_names),
                        .why = record.at("why")},
          .seconds = record.at("seconds"),
          .folder = record.at("folder"),
          .command = record.at("command"),
          .place = record.at("place"),
          .audit = record.at("audit"),
          .last_lines = record.at("last_lines")};
  require(run.seconds >= 0, "'seconds' is negative");
  run.caveats = record.value("caveats", std::vector<std::string>());
  if (run.is_good()) run.judgement.value = positive_field(record, "value");
  for (const auto& answer : record.at("answers").items()) {
    auto& numbers = run.judgement.answers[answer.key()];
    // JSON has no number that is not finite, and such a one agrees with nothing.
    for (const Record& number : answer.value())
      numbers.push_back(number.is_null() ? std::nan("") : number.get<double>());
  }
  return run;
}

void apply_to(Stored& stored, const Record& record) {
  const std::string type = record.at("type");
  require((type == "study") == stored.header.points.empty(),
          "a study's journal has one study record, its first");
  if (type == "study") {
    stored.header = take_header(record);
  } else if (type == "start") {
    stored.start = take_start(record);
    if (stored.started.empty()) stored.started = record.value("time", "");
    stored.halt.clear();
  } else if (type == "run") {
    stored.runs.push_back(take_run(record, stored.header));
  } else if (type == "event") {
    stored.events.push_back({record.at("time"), record.at("text")});
  } else if (type == "inputs") {
    take_inputs(record, stored.header);
  } else if (type == "output") {
    stored.header.inputs.erase(record.at("path").get<std::string>());
  } else if (type == "exclude") {
    stored.banned.insert(record.at("node").get<std::string>());
  } else if (type == "halt") {
    stored.halt = record.at("cause").get<std::string>();
  } else {
    throw std::out_of_range("the type '" + type + "' is unknown");
  }
}

Record record_of_inputs(const experiment::Inputs& inputs) {
  Record record = Record::array();
  for (const auto& [path, input] : inputs) {
    record.push_back({{"path", path},
                      {"role", spelling_of(input.role, experiment::role_names)},
                      {"fingerprint", input.fingerprint}});
  }
  return record;
}

// It is applied first, so that a record which could not be read back is never written.
void write_record(journal::Writer& writer, Stored& stored, const Record& record) {
  apply_to(stored, record);
  writer.append(record);
}

std::filesystem::path journal_in(const std::filesystem::path& place) {
  std::error_code ignored;
  return is_regular_file(place, ignored) ? place : place / experiment::journal_name;
}

}  // namespace

Recorder::Recorder(const std::filesystem::path& path, Stored stored)
    : writer_(std::make_unique<journal::Writer>(path)), stored_(std::move(stored)) {}

Recorder::~Recorder() = default;

void Recorder::header(const Header& header) {
  Record points = Record::array();
  for (const Point& point : header.points) {
    points.push_back({{"nodes", point.scale.nodes},
                      {"ranks", point.scale.ranks},
                      {"size", point.size},
                      {"work", point.work},
                      {"program", base::masked(point.program)},
                      {"caveats", point.caveats}});
    if (point.gpus) points.back()["gpus"] = *point.gpus;
  }
  write_record(*writer_, stored_,
               {{"type", "study"},
                {"schema", study_journal_schema},
                {"app", header.app},
                {"title", header.title},
                {"app_type", spelling_of(header.type, type_names)},
                {"mode", spelling_of(header.mode, mode_names)},
                {"merit",
                 {{"name", header.merit.name},
                  {"unit", header.merit.unit},
                  {"kind", spelling_of(header.merit.kind, merit_kind_names)}}},
                {"notes", header.notes},
                {"points", points},
                {"seed", header.seed},
                {"identity", header.identity},
                {"inputs", record_of_inputs(header.inputs)}});
}

void Recorder::start(const Start& start) {
  Record context = Record::array();
  for (const auto& [label, text] : start.context) context.push_back(Record::array({label, text}));
  write_record(*writer_, stored_,
               {{"type", "start"},
                {"time", base::utc_now()},
                {"repeats", start.repeats},
                {"threshold", start.threshold},
                {"confidence", start.confidence},
                {"reproduce", base::masked(start.reproduce)},
                {"mark", start.mark},
                {"context", context}});
}

void Recorder::run(const Run& run) {
  const Judgement& judgement = run.judgement;
  write_record(*writer_, stored_,
               {{"type", "run"},
                {"time", base::utc_now()},
                {"point", run.point},
                {"warmup", run.warmup},
                {"check", spelling_of(judgement.state, check_state_names)},
                {"value", run.is_good() ? Record(judgement.value.value()) : Record()},
                {"why", base::masked(judgement.why)},
                {"answers", judgement.answers},
                {"seconds", run.seconds},
                {"folder", run.folder},
                {"command", base::masked(run.command)},
                {"place", run.place},
                {"audit", run.audit},
                {"last_lines", base::masked(run.last_lines)},
                {"caveats", run.caveats}});
}

void Recorder::inputs(const experiment::Inputs& learnt) {
  write_record(*writer_, stored_, {{"type", "inputs"}, {"inputs", record_of_inputs(learnt)}});
}

void Recorder::output(const std::string& path) {
  write_record(*writer_, stored_, {{"type", "output"}, {"path", path}});
}

void Recorder::event(const std::string& text) {
  write_record(*writer_, stored_,
               {{"type", "event"}, {"time", base::utc_now()}, {"text", base::masked(text)}});
}

void Recorder::exclude(const std::string& node, const std::string& cause) {
  write_record(*writer_, stored_, {{"type", "exclude"}, {"node", node}, {"cause", cause}});
}

void Recorder::halt(const std::string& cause) {
  write_record(*writer_, stored_,
               {{"type", "halt"}, {"time", base::utc_now()}, {"cause", base::masked(cause)}});
}

void Recorder::sync() { writer_->sync(); }

bool holds_study(const std::filesystem::path& place) {
  constexpr std::string_view opening = R"({"type":"study")";
  const auto path = journal_in(place);
  std::error_code ignored;
  return is_regular_file(path, ignored) &&
         base::File(path, O_RDONLY, base::Exit::usage).read_at(0, opening.size()) == opening;
}

std::optional<Stored> load_study(const std::filesystem::path& place) {
  const auto path = journal_in(place);
  if (std::error_code ignored; !exists(path, ignored)) return std::nullopt;
  Stored stored;
  const auto extent = journal::read(path, [&](const Record& record, std::uint64_t line) {
    try {
      apply_to(stored, record);
    } catch (const std::exception& fault) {
      throw base::usage_error(
          fmt::format("{}:{}: cannot use this record: {}", path.string(), line, fault.what()),
          "another command or a newer Assay may have written it; --fresh moves the results aside "
          "and starts anew");
    }
  });
  return extent.records > 0 ? std::optional(std::move(stored)) : std::nullopt;
}

Stored read_study(const std::filesystem::path& place) {
  auto stored = load_study(place);
  if (!stored) {
    throw base::usage_error(place.string() + " holds no results",
                            "run the study again: it ended before its first record");
  }
  return std::move(*stored);
}

}  // namespace assay::apps::study
