#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/settings.hpp"
#include "base/units.hpp"

namespace assay::fabric {

/// The multicast addresses that a Slingshot fabric has for jobs.
inline constexpr int usual_pool = 4086;

/// Which jobs get hardware collectives, and how many multicast trees.
struct Policy {
  std::optional<int> system_nodes;
  std::optional<int> min_nodes;  ///< absent for `min_share` of the system
  double min_share = 0.25;
  bool always = false;         ///< whether an eligible job gets them without asking
  bool below_allowed = false;  ///< whether an experiment may ask for them below the threshold
  std::optional<int> trees;    ///< absent to derive them from the pool
  std::optional<int> pool;     ///< absent for `usual_pool`
  int jobs_per_node = 1;
};

enum class Authentication : std::uint8_t { key, oauth, certificate };
inline constexpr std::array<std::string_view, 3> authentication_names{"key", "oauth",
                                                                      "certificate"};

/// How the fabric manager is reached. It names the files of secrets, and holds none.
struct Access {
  std::string url;      ///< empty where the site has no fabric manager
  std::string cluster;  ///< the first part of each reservation's name
  Authentication authentication = Authentication::key;
  std::filesystem::path credentials;  ///< a folder
  std::filesystem::path ca;           ///< empty for the system's
  std::filesystem::path certificate;  ///< this and `key` are for mutual TLS
  std::filesystem::path key;
  bool verify = true;
  base::Seconds timeout{10};        ///< of one request
  base::Seconds total_timeout{30};  ///< of one call, with all its retries
};

struct Site {
  Policy policy;
  Access access;
};

/// The keys of a site profile, each of which begins with `fabric-`.
/// Needs no layer of defaults. With a `fabric-url`, an incomplete set of keys is a usage error.
Site resolve_site(const base::Settings& settings);

/// Whether `url` is https://, with no user, query, fragment or odd character.
bool is_plain_https(std::string_view url);
/// The file of authorities to trust: the site's, or else the system's. Empty if there is none.
std::filesystem::path trusted_authorities(const Access& access);

}  // namespace assay::fabric
