#include "cluster/site.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include <re2/re2.h>

#include "base/command.hpp"
#include "base/console.hpp"
#include "base/settings_file.hpp"
#include "base/text.hpp"

namespace assay::cluster {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> site_files() {
  const std::string listed = base::variable("ASSAY_SITE_PATH").value_or("");
  const auto parts = base::split(listed, ':');
  std::vector<fs::path> folders(parts.begin(), parts.end());
  const fs::path config =
      base::variable("XDG_CONFIG_HOME").value_or(base::variable("HOME").value_or("") + "/.config");
  folders.insert(folders.end(),
                 {config / "assay/sites", "/etc/assay/sites", base::shared_folder() / "sites"});
  std::vector<fs::path> files;
  for (const fs::path& folder : folders) {
    std::error_code ignored;
    std::set<fs::path> sorted;
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
      if (entry.path().extension() == ".toml") sorted.insert(entry.path());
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
  Site site{path.stem(), base::read_settings_file(path, {"assay.site/1", options}).settings};
  if (const auto map = site.settings.find("feature-map"); map != site.settings.end()) {
    map->second[0].text = path.parent_path() / map->second[0].text;
  }
  return site;
}

bool fits_this_host(const Site& site) {
  const auto match = base::Settings{{site.settings}}.find("match");
  if (!match) return false;
  const RE2 pattern(match->text, RE2::Quiet);
  if (!pattern.ok())
    throw match->wrong("is not a pattern: " + pattern.error(), "write it like 'login[0-9]+'");
  const std::string host = base::host_name();
  return RE2::FullMatch(host, pattern) || RE2::FullMatch(host.substr(0, host.find('.')), pattern);
}

fs::path file_of_site(const base::Value& named) {
  if (named.text.find('/') != std::string::npos || named.text.ends_with(".toml")) return named.text;
  const auto files = site_files();
  std::vector<std::string> stems(files.size());
  std::ranges::transform(files, stems.begin(), [](const fs::path& file) { return file.stem(); });
  const std::vector<std::string_view> names(stems.begin(), stems.end());
  return files[named.index_in(names)];
}

}  // namespace

Site load_site(const base::Settings& given, const std::vector<base::OptionGroup>& options) {
  if (const auto named = given.find("site")) return read_site(file_of_site(*named), options);
  for (const fs::path& file : site_files()) {
    Site site = read_site(file, options);
    if (!fits_this_host(site)) continue;
    base::note("using the site profile " + file.string());
    // Being on a login node is no request to spend node-hours.
    site.settings.erase("cluster");
    site.settings.erase("hosts");
    return site;
  }
  return {};
}

}  // namespace assay::cluster
