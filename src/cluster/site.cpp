#include "cluster/site.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/command.hpp"
#include "base/console.hpp"
#include "base/decode.hpp"
#include "base/settings_file.hpp"
#include "base/text.hpp"

namespace assay::cluster {
namespace {

namespace fs = std::filesystem;

// A profile hides those of its name in later folders.
std::vector<fs::path> site_files() {
  const std::string listed = base::variable("ASSAY_SITE_PATH").value_or("");
  const auto parts = base::split(listed, ':');
  std::vector<fs::path> folders(parts.begin(), parts.end());
  fs::path config = base::variable("XDG_CONFIG_HOME").value_or("");
  if (config.empty()) config = base::variable("HOME").value_or("") + "/.config";
  folders.insert(folders.end(),
                 {config / "assay/sites", "/etc/assay/sites", base::shared_folder() / "sites"});
  std::vector<fs::path> files;
  std::set<std::string> seen;
  for (const fs::path& folder : folders) {
    std::error_code ignored;
    std::set<fs::path> sorted;
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
      const std::string name = entry.path().filename();
      if (name.ends_with(".toml") && !name.starts_with('.') && seen.insert(name).second) {
        sorted.insert(entry.path());
      }
    }
    files.insert(files.end(), sorted.begin(), sorted.end());
  }
  return files;
}

Site read_site(const fs::path& path, std::vector<base::OptionGroup> options) {
  options.push_back({"Site", {{"match", base::Arity::one}}});
  for (base::OptionGroup& group : options) {
    std::erase_if(group.options,
                  [](auto& option) { return option.name == "site" || option.name == "job"; });
  }
  Site site{path.stem(), base::read_settings_file(path, {"assay.site/1", options}).settings, path};
  for (const char* key :
       {"feature-map", "fabric-credentials", "fabric-ca", "fabric-certificate", "fabric-key"}) {
    const auto found = site.settings.find(key);
    if (found == site.settings.end()) continue;
    std::string& file = found->second[0].text;
    if (!file.empty() && !file.starts_with("~/")) file = path.parent_path() / file;
  }
  return site;
}

bool fits_this_host(const base::Value& match) {
  const RE2 pattern("(?i)" + match.text, RE2::Quiet);
  if (!pattern.ok()) throw match.wrong("is not a pattern", "write it like 'login[0-9]+'");
  const std::string host = base::host_name();
  return RE2::FullMatch(host, pattern) || RE2::FullMatch(host.substr(0, host.find('.')), pattern);
}

// For a file that cannot be read as a profile. In doubt it may: to run without the site's settings
// could give a wrong result.
bool may_be_for_this_host(const fs::path& file) try {
  const std::string text = base::read_text_file(file, std::size_t{1} << 20);
  const RE2 sets_match(R"(^\W*match\b)");
  const RE2 plain_match(R"re(\s*match\s*=\s*(?:'([^']*)'|"([^"\\]*)")\s*(?:#.*)?)re");
  return std::ranges::any_of(base::split(text, '\n'), [&](std::string_view whole) {
    const std::string line(base::trim(whole));
    if (line.starts_with('#') || !RE2::PartialMatch(line, sets_match)) return false;
    std::string literal;
    std::string basic;
    return !RE2::FullMatch(line, plain_match, &literal, &basic) ||
           fits_this_host({literal + basic});
  });
} catch (const base::Error&) {
  return true;
}

fs::path file_of_site(const base::Value& named) {
  if (named.text.find('/') != std::string::npos || named.text.ends_with(".toml")) return named.text;
  const auto files = site_files();
  std::vector<std::string> stems(files.size());
  std::ranges::transform(files, stems.begin(), [](const fs::path& file) { return file.stem(); });
  const std::vector<std::string_view> names(stems.begin(), stems.end());
  return files[named.index_in(names)];
}

enum class Support : std::uint8_t { verified, unverified, blocked };
constexpr std::array<std::string_view, 3> support_names{"verified", "unverified", "blocked"};

struct SiteLimit {
  std::string key;
  const char* what;
  bool is_needed;
  const char* fix;
};

}  // namespace

Site find_site(const base::Settings& given, const std::vector<base::OptionGroup>& options) {
  if (const auto named = given.find("site")) return read_site(file_of_site(*named), options);
  std::vector<std::string> passed_over;
  for (const fs::path& file : site_files()) {
    try {
      Site site = read_site(file, options);
      const auto match = base::Settings{{site.settings}}.find("match");
      if (!match || !fits_this_host(*match)) continue;
      // Being on a login node is no request to spend node-hours.
      site.settings.erase("cluster");
      site.settings.erase("hosts");
      site.passed_over = passed_over;
      return site;
    } catch (const base::Error& error) {
      if (may_be_for_this_host(file)) {
        throw base::usage_error(error.what(),
                                error.fix() + " (--site generic runs without this site profile)");
      }
      passed_over.emplace_back(error.what());
    }
  }
  return {.passed_over = passed_over};
}

Site load_site(const base::Settings& given, const std::vector<base::OptionGroup>& options) {
  Site site = find_site(given, options);
  for (const std::string& fault : site.passed_over) {
    base::warn("passing over a broken site profile that is not for this host: " + fault);
  }
  if (!site.name.empty() && !given.find("site")) {
    base::note("using the site profile " + site.file.string());
  }
  return site;
}

base::OptionGroup site_limit_options() {
  using base::Arity;
  return {"Limits",
          {{"multi-node", Arity::one},
           {"multi-node-reason", Arity::one},
           {"gpu-aware-mpi", Arity::one},
           {"gpu-aware-mpi-reason", Arity::one}}};
}

std::vector<std::string> check_site_limits(const base::Settings& settings, int nodes,
                                           bool gpu_aware_mpi, bool dry_run) {
  std::vector<std::string> labels;
  for (const SiteLimit& limit :
       {SiteLimit{"multi-node", "running on several nodes", nodes > 1, "keep to one node"},
        SiteLimit{"gpu-aware-mpi", "GPU-aware MPI", gpu_aware_mpi,
                  "have the program stage its messages on the host"}}) {
    const auto value = settings.find(limit.key);
    const auto support = value ? value->choice<Support>(support_names) : Support::verified;
    if (support == Support::verified) continue;
    const std::string reason = settings.text(limit.key + "-reason");
    if (reason.empty()) throw value->wrong("has no reason", "add a key " + limit.key + "-reason");
    if (!limit.is_needed) continue;
    const std::string text =
        fmt::format("{} is {} at this site: {}", limit.what, value->text, reason);
    if (support == Support::blocked && !dry_run) {
      throw base::Error(base::Exit::failed, text,
                        fmt::format("{}, or change the profile ({})", limit.fix, value->origin));
    }
    labels.push_back(text);
  }
  return labels;
}

}  // namespace assay::cluster
