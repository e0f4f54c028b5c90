#include "workflow/campaign/rules.hpp"

#include <algorithm>
#include <cctype>
#include <string_view>

#include "base/text.hpp"
#include "workflow/job/invocation.hpp"
#include "workflow/trace/local_time.hpp"

namespace assay::workflow {
namespace {

bool has_only(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(text, [marks](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           marks.find(letter) != std::string_view::npos;
  });
}

// sbatch takes any unique start of a long option, and several short ones in one word.
bool is_reserved_for_sbatch(std::string_view word) {
  if (word.starts_with("--")) {
    const std::string_view name = word.substr(2, word.find('=') - 2);
    if (name == "nodes") return false;
    return std::ranges::any_of(
        base::words("parsable account partition job-name chdir output error qos constraint "
                    "nodelist nodefile export export-file clusters wait wrap array test-only uid"),
        [name](std::string_view reserved) { return reserved.starts_with(name); });
  }
  if (!word.starts_with('-')) return false;
  const std::size_t letter = word.find_first_not_of("HOQsv", 1);  // these take no value
  return letter != std::string_view::npos &&
         std::string_view("ApJDoeqCwFMWa").find(word[letter]) != std::string_view::npos;
}

std::filesystem::path resolved_root(const std::filesystem::path& path) {
  std::error_code unreadable;
  const auto resolved = std::filesystem::weakly_canonical(path, unreadable);
  return (unreadable ? path : resolved) / "";
}

void check_roots(const Campaign& campaign) {
  const std::string theirs = resolved_root(campaign.pipeline_root);
  const std::string monitor = resolved_root(campaign.monitor_root);
  if (monitor.starts_with(theirs) || theirs.starts_with(monitor)) {
    throw base::usage_error("monitor-root and pipeline-root are one folder, or one holds the other",
                            "give two separate folders: the benchmark user writes in the second");
  }
  if (resolved_root(campaign.lock_root).string().starts_with(theirs)) {
    throw base::usage_error("lock-root is within pipeline-root",
                            "give a folder in which only the observer writes");
  }
}

void check_endpoint(const Endpoint& endpoint) {
  check_time_zone(endpoint.trace.time_zone);
  Task task;
  task.process = endpoint.process;
  if (Gate(endpoint).take(task)) return;
  throw base::usage_error("the endpoint " + endpoint.process + " is not a measured process",
                          "make `allowed` match its whole name, and `after` not");
}

}  // namespace

std::string plain_name(const base::Value& value) {
  if (value.text.empty() || value.text.size() > 64 || !has_only(value.text, "_.-") ||
      value.text[0] == '.' || value.text[0] == '-') {
    throw value.wrong("is not a plain name",
                      "use up to 64 letters, digits and _.-, and start with neither . nor -");
  }
  return value.text;
}

std::string place_name(const base::Value& value) {
  if (!has_only(value.text, "_.-,:&|*[]()+@/=!") || value.text.starts_with('-')) {
    throw value.wrong("is not a name that Slurm takes here", "write it without spaces or quotes");
  }
  return value.text;
}

void check_sbatch_arguments(const std::vector<base::Value>& arguments) {
  bool may_be_value = false;
  for (const base::Value& argument : arguments) {
    const std::string& word = argument.text;
    if (is_reserved_for_sbatch(word)) {
      throw argument.wrong("is an option of sbatch that a campaign may not set",
                           "remove it; account, partition, qos, constraint and nodelist have "
                           "keys of their own");
    }
    // sbatch would take it for the script, or for the start of another job.
    if (word == ":" || word == "-" || (!word.starts_with('-') && !may_be_value)) {
      throw argument.wrong("is not an option of sbatch", "write each as --name=value");
    }
    may_be_value = word.starts_with("--") ? word.find('=') == std::string::npos
                                          : word.starts_with('-') && word.size() == 2;
  }
}

void check_manager_arguments(Manager manager, const std::vector<base::Value>& arguments) {
  for (const base::Value& argument : arguments) {
    if (is_reserved_argument(manager, argument.text)) {
      throw argument.wrong("is an option that a campaign may not set",
                           "remove it: Assay sets the executor and the files, and runs start cold");
    }
  }
}

void check_campaign(const Campaign& campaign) {
  try {
    check_roots(campaign);
    check_endpoint(campaign.endpoint);
  } catch (const base::Error& error) {
    throw base::usage_error(campaign.file.string() + ": " + error.what(), error.fix());
  }
  for (const auto& declared : campaign.backends) invocation_of(campaign, declared.first);
}

}  // namespace assay::workflow
