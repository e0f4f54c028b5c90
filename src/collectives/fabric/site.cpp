#include "collectives/fabric/site.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "base/command.hpp"
#include "base/text.hpp"

namespace assay::fabric {
namespace {

constexpr base::Seconds longest_wait{3600};

std::optional<int> count_at(const base::Settings& settings, std::string_view key) {
  const auto value = settings.find(key);
  return value ? std::optional(value->count()) : std::nullopt;
}

void read_threshold(const base::Value& value, Policy& policy) {
  if (!base::trim(value.text).ends_with('%')) {
    if (!base::to_number<std::int64_t>(base::trim(value.text))) {
      throw value.wrong("is neither a count of nodes nor a share", "write it like 64 or 25%");
    }
    policy.min_nodes = value.count();
    if (policy.system_nodes && policy.min_nodes > policy.system_nodes) {
      throw value.wrong(fmt::format("is more than the system's {} nodes", *policy.system_nodes),
                        "lower it, or no job is ever eligible");
    }
    return;
  }
  policy.min_share = base::parse_percentage(value.text).value_or(0);
  if (policy.min_share <= 0 || policy.min_share > 1) {
    throw value.wrong("is not a share of the system", "give more than 0% and at most 100%");
  }
}

Policy resolve_policy(const base::Settings& settings) {
  Policy policy{.system_nodes = count_at(settings, "fabric-system-nodes"),
                .always = settings.is_on("fabric-always"),
                .below_allowed = settings.is_on("fabric-below-allowed"),
                .trees = count_at(settings, "fabric-trees"),
                .pool = count_at(settings, "fabric-pool"),
                .jobs_per_node = count_at(settings, "fabric-jobs-per-node").value_or(1)};
  if (const auto least = settings.find("fabric-min-nodes")) read_threshold(*least, policy);
  if (const int pool = policy.pool.value_or(usual_pool); policy.trees > pool) {
    throw settings.at("fabric-trees")
        .wrong(fmt::format("is more than the pool of {}", pool), "lower it, or set fabric-pool");
  }
  return policy;
}

std::filesystem::path path_at(const base::Settings& settings, std::string_view key) {
  const std::string text = settings.text(key);
  if (text.empty()) return {};
  if (!text.starts_with("~/")) return std::filesystem::absolute(text);
  const std::string home = base::variable("HOME").value_or("");
  if (home.empty()) throw settings.at(key).wrong("needs HOME", "set HOME, or give the whole path");
  return home + text.substr(1);
}

base::Seconds wait_at(const base::Settings& settings, std::string_view key, base::Seconds usual) {
  const auto value = settings.find(key);
  if (value && value->duration() > longest_wait) throw value->wrong("is too long", "keep to 1h");
  return value ? value->duration() : usual;
}

std::string url_in(const base::Value& value) {
  // Not quoted, since it may hold a password.
  if (!is_plain_https(value.text)) {
    throw base::usage_error(value.origin + " is not a plain https:// address",
                            "write https://HOST[:PORT][/PATH], with no user, password or query");
  }
  return value.text.substr(0, value.text.find_last_not_of('/') + 1);
}

std::string cluster_in(const base::Value& value) {
  const auto fits = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  if (value.text.size() > 64 || !std::ranges::all_of(value.text, fits)) {
    throw value.wrong("is not a cluster's name", "use up to 64 letters, digits, '-', '_' and '.'");
  }
  return value.text;
}

Access resolve_access(const base::Settings& settings) {
  Access access{.credentials = path_at(settings, "fabric-credentials"),
                .ca = path_at(settings, "fabric-ca"),
                .certificate = path_at(settings, "fabric-certificate"),
                .key = path_at(settings, "fabric-key")};
  if (!settings.text("fabric-url").empty()) access.url = url_in(settings.at("fabric-url"));
  if (const auto name = settings.find("fabric-cluster")) access.cluster = cluster_in(*name);
  if (const auto kind = settings.find("fabric-authentication")) {
    access.authentication = kind->choice<Authentication>(authentication_names);
  }
  if (const auto verify = settings.find("fabric-verify")) access.verify = verify->boolean();
  access.timeout = wait_at(settings, "fabric-timeout", access.timeout);
  access.total_timeout = wait_at(settings, "fabric-patience", access.total_timeout);
  return access;
}

void require_complete(const Site& site, const std::string& origin) {
  const auto require = [&](bool present, std::string_view key, std::string_view what) {
    if (present) return;
    throw base::usage_error(fmt::format("{} is set, but {} is not", origin, key),
                            fmt::format("set {} to {}", key, what));
  };
  const Access& access = site.access;
  require(!access.cluster.empty(), "fabric-cluster", "this cluster's name");
  const bool by_certificate = access.authentication == Authentication::certificate;
  require(by_certificate || !access.credentials.empty(), "fabric-credentials",
          "the folder of the credential files");
  if (by_certificate || !access.certificate.empty() || !access.key.empty()) {
    require(!access.certificate.empty(), "fabric-certificate", "the client's certificate file");
    require(!access.key.empty(), "fabric-key", "the file of the certificate's private key");
  }
  require(site.policy.system_nodes || (site.policy.min_nodes && site.policy.trees),
          "fabric-system-nodes", "the system's size, or give fabric-min-nodes and fabric-trees");
}

}  // namespace

Site resolve_site(const base::Settings& settings) {
  Site site{resolve_policy(settings), resolve_access(settings)};
  if (!site.access.url.empty()) require_complete(site, settings.at("fabric-url").origin);
  return site;
}

bool is_plain_https(std::string_view url) {
  constexpr std::string_view scheme = "https://";
  const auto fits = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("-._~:/[]%").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  return url.starts_with(scheme) && url.size() > scheme.size() && url.size() <= 2000 &&
         url[scheme.size()] != '/' && url[scheme.size()] != ':' && std::ranges::all_of(url, fits);
}

std::filesystem::path trusted_authorities(const Access& access) {
  if (!access.ca.empty()) return access.ca;
  for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt",
                             "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    std::error_code ignored;
    if (std::filesystem::exists(bundle, ignored)) return bundle;
  }
  return {};
}

}  // namespace assay::fabric
