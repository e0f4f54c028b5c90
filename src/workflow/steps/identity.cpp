#include <fmt/format.h>

#include "base/command.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "workflow/job/job.hpp"
#include "workflow/steps/seal.hpp"

namespace assay::workflow::steps {
namespace {

std::string hashes_of(const std::vector<std::filesystem::path>& files) {
  std::vector<std::string> hashes;
  for (const auto& file : files) {
    if (!file.empty()) hashes.push_back(base::sha256_of_file(file));
  }
  return base::join(hashes, " ");
}

// A project's scripts and settings, without the data and results that may lie among them.
std::string hash_of_project(const Campaign& campaign) {
  namespace fs = std::filesystem;
  const fs::path root = campaign.pipeline.source;
  std::map<std::string, std::string> hashes;
  for (fs::recursive_directory_iterator entry(root), end; entry != end; ++entry) {
    const fs::path path = entry->path().lexically_normal();
    const fs::path below = entry->path().lexically_relative(root);
    const std::string top = *below.begin();
    if (path.filename().string().starts_with('.') || top == "work" || top == "results" ||
        path == campaign.pipeline_root || path == campaign.monitor_root) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() &&
               (path.extension() == ".nf" || path.extension() == ".config" || top == "bin" ||
                top == "lib" || path.parent_path().filename() == "templates")) {
      hashes[below] = base::sha256_of_file(path);
    }
  }
  std::string text;
  for (const auto& [name, hash] : hashes) text += hash + name + '\0';
  return base::sha256(text);
}

// Venues keep a pipeline at different paths, so it is known by its content wherever it has any.
std::string hash_of_source(const Campaign& campaign) {
  const std::filesystem::path source = campaign.pipeline.source;
  if (!source.is_absolute()) return source;
  if (is_directory(source)) return hash_of_project(campaign);
  return is_regular_file(source) ? base::sha256_of_file(source) : source.string();
}

}  // namespace

std::map<std::string, std::string> settings_at_opening(
    const store::Run& run, const char* key, std::map<std::string, std::string> first_release) {
  const store::Marker opened = run.observed(store::opened_name);
  if (!opened.has(key)) return first_release;
  const std::vector<std::string> list = opened.list(key);
  std::map<std::string, std::string> settings;
  for (std::size_t at = 0; at + 1 < list.size(); at += 2) settings[list[at]] = list[at + 1];
  return settings;
}

store::Members hash_pipeline_files(const Campaign& campaign) {
  const Pipeline& pipeline = campaign.pipeline;
  return {{"pipeline", hash_of_source(campaign)},
          {"configs", hashes_of(pipeline.configs)},
          {"params", hashes_of({pipeline.params_file})}};
}

std::string hash_inputs(const Pipeline& pipeline) { return hashes_of(pipeline.inputs); }

std::vector<IdentityItem> identity_of(const store::Run& run) {
  const Campaign& campaign = run.campaign;
  const Pipeline& pipeline = campaign.pipeline;
  const BackendSetting& setting = campaign.backends.at(run.cell.backend);
  const auto hashes = run.handed_off(store::hashes_name);
  const auto launching = run.handed_off(store::launching_name);
  const auto hash = [&](const char* key) { return hashes ? hashes->text(key) : "unrecorded"; };
  const auto seconds = [](base::Seconds time) { return fmt::format("{} s", time.count()); };
  std::vector<IdentityItem> items{
      {Reach::campaign, "pipeline", hash("pipeline")},
      {Reach::campaign, "revision", pipeline.revision},
      {Reach::campaign, "profile", pipeline.profile},
      {Reach::campaign, "container digest", pipeline.container_digest},
      {Reach::campaign, "configs", hash("configs")},
      {Reach::campaign, "arguments", base::quote_all(pipeline.arguments)},
      {Reach::campaign, "validator",
       campaign.validator.empty() ? "" : hashes_of({run.folder / store::validator_name})},
      {Reach::campaign, "settle", seconds(campaign.timing.settle)},
      {Reach::campaign, "sample interval", seconds(campaign.timing.sample_interval)},
      {Reach::replicate, "params", hash("params")},
      {Reach::replicate, "inputs", launching ? launching->text("inputs") : "unrecorded"},
      {Reach::venue, "cluster", campaign.cluster},
      {Reach::venue, "user", campaign.user},
      {Reach::venue, "account", campaign.account},
      {Reach::venue, "fair-share reset", campaign.reset_fairshare ? "on" : "off"},
      {Reach::venue, "time zone", campaign.endpoint.trace.time_zone},
      {Reach::venue, "launcher", base::quote_all(pipeline.launcher)},
      {Reach::venue, "setup", base::sha256(pipeline.setup)},
      {Reach::backend, "partition", setting.place.partition},
      {Reach::backend, "qos", setting.place.qos},
      {Reach::backend, "constraint", setting.place.constraint},
      {Reach::backend, "nodelist", setting.place.nodelist},
      {Reach::backend, "sbatch arguments", base::quote_all(setting.sbatch_arguments)}};
  for (const auto& [label, value] :
       settings_at_opening(run, "backend_identity", backend_identity(campaign, run.cell.backend))) {
    items.push_back({Reach::backend, label, value});
  }
  return items;
}

}  // namespace assay::workflow::steps
