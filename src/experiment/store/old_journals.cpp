#include "experiment/store/old_journals.hpp"

#include <fcntl.h>

#include <stdexcept>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/file.hpp"
#include "experiment/store/record_fields.hpp"

namespace assay::experiment {
namespace {

using journal::Record;

Record members_of(const Record& record, std::initializer_list<const char*> keys) {
  Record members = Record::object();
  for (const char* key : keys) members[key] = record.at(key);
  return members;
}

// Turns the records of `assay.study-journal/1` into today's.
class OldStudy {
 public:
  std::vector<Record> convert(const Record& old) {
    const std::string type = old.at("type");
    if (type == "study") return std::vector<Record>(1, plan(old));
    if (type == "start") return std::vector<Record>(1, start(old));
    if (type == "run") return run(old);
    Record record = old;
    if (type == "event" || type == "halt") record["scale"] = 0;
    if (type == "halt") record["why"] = "error";
    return std::vector<Record>(1, record);
  }

 private:
  Record plan(const Record& old) {
    if (old.at("schema") != "assay.study-journal/1")
      throw std::out_of_range("its schema is unknown");
    const Record& merit = old.at("merit");
    unit_ = merit.at("unit");
    attempts_.resize(old.at("points").size());
    const Record arms = Record::array({old.at("app")});
    const Record metric{{"name", merit.at("name")},
                        {"higher_is_better", merit.at("kind") != "time"},
                        {"exact", false}};
    Record inputs = Record::object();
    for (const Record& input : old.at("inputs"))
      inputs[input.at("path").get<std::string>()] = members_of(input, {"role", "fingerprint"});
    return {{"type", "experiment"},
            {"schema", journal_schema},
            {"strategy", "scaling"},
            {"method", "welch/1"},
            {"purpose", "compare"},
            {"seed", old.at("seed")},
            {"design",
             {{"arms", arms},
              {"metrics", Record::array({metric})},
              {"margin", 0.02},
              {"confidence", 0.95},
              {"scales_sharing_error", 1}}},
            {"mpi", false},
            {"identity", old.at("identity")},
            {"inputs", inputs},
            {"commands", arms},
            {"scales", old.at("points")},
            {"study", members_of(old, {"app", "title", "app_type", "mode", "merit", "notes"})}};
  }

  static Record start(const Record& old) {
    Record record = members_of(old, {"type", "reproduce", "mark"});
    record["time"] = old.value("time", "");
    record["rule"] = members_of(old, {"repeats", "threshold", "confidence"});
    record["context"] = Record::object();
    for (const Record& item : old.at("context"))
      record["context"][item.at(0).get<std::string>()] = item.at(1);
    return record;
  }

  std::vector<Record> run(const Record& old) {
    const std::size_t point = index_at(old, "point", attempts_.size());
    Record run{{"arm", 0}, {"elapsed", seconds_at(old, "seconds").count()}};
    if (old.at("check") == "passed" || old.at("check") == "unchecked") {
      Record values{{"count", 1}, {"unit", unit_}};
      for (const char* key : {"min", "max", "median", "sum"})
        values[key] = positive_at(old, "value");
      run["metrics"].push_back(values);
    } else {
      run["failure"] = {{"cause", old.at("why")},
                        {"last_lines", old.at("last_lines")},
                        {"log", old.at("folder").get<std::string>() + ".log"}};
    }
    run["app"] =
        members_of(old, {"check", "why", "answers", "folder", "command", "place", "audit"});
    if (old.contains("caveats")) run["app"]["caveats"] = old.at("caveats");
    if (old.at("warmup").get<bool>())
      return std::vector<Record>(1, {{"type", "warmup"}, {"scale", point}, {"run", run}});
    const std::uint64_t attempt = ++attempts_[point];
    const Record begin{
        {"type", "begin"}, {"scale", point}, {"attempt", attempt}, {"time", old.value("time", "")}};
    const Record block{
        {"type", "run"}, {"scale", point}, {"attempt", attempt}, {"runs", Record::array({run})}};
    return {begin, block};
  }

  std::string unit_;
  std::vector<std::uint64_t> attempts_;  // by point
};

}  // namespace

bool read_records(const std::filesystem::path& path,
                  const std::function<void(const Record&)>& visit) {
  std::optional<OldStudy> study;
  bool is_old = false;
  journal::read(path, [&](const Record& record, std::uint64_t line) {
    try {
      if (line == 1 && record.at("type") == "study") study.emplace();
      if (study) {
        for (const Record& converted : study->convert(record)) visit(converted);
      } else if (line == 1 && record.value("schema", "") == "assay.journal/1") {
        is_old = true;
        Record plan = record;
        plan.update({{"schema", journal_schema}, {"strategy", "pairs"}, {"method", "betting/1"}});
        visit(plan);
      } else {
        visit(record);
      }
    } catch (const base::Error&) {
      throw;
    } catch (const std::exception& fault) {
      throw base::usage_error(
          fmt::format("{}:{}: cannot use this record: {}", path.string(), line, fault.what()),
          "a newer Assay may have written it, or it was edited; --fresh moves the results aside "
          "and starts anew");
    }
  });
  return is_old || study;
}

// Whenever it is cut short, `path` is a whole journal of one format or the other.
void convert_journal(const std::filesystem::path& path) {
  const std::filesystem::path draft = path.string() + ".new";
  std::filesystem::remove(draft);
  journal::Writer writer(draft);
  read_records(path, [&](Record record) {
    record.erase("crc");
    writer.append(record);
  });
  writer.sync();
  const std::filesystem::path original = path.string() + ".v1";
  std::filesystem::copy_file(path, original, std::filesystem::copy_options::overwrite_existing);
  base::File(original, O_RDONLY).sync();
  std::filesystem::rename(draft, path);
  base::sync_folder(path.parent_path());
}

}  // namespace assay::experiment
