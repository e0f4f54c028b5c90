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

}  // namespace

store::Members hash_pipeline_files(const Pipeline& pipeline) {
  // A script is known by its content, since venues keep it at different paths.
  const bool is_file = std::filesystem::is_regular_file(pipeline.source);
  return {{"pipeline", is_file ? base::sha256_of_file(pipeline.source) : pipeline.source},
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
  for (const auto& [label, value] : backend_identity(campaign, run.cell.backend)) {
    items.push_back({Reach::backend, label, value});
  }
  return items;
}

}  // namespace assay::workflow::steps
