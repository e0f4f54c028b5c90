#pragma once

#include <string>

#include "collectives/fabric/site.hpp"

namespace assay::client {

/// Those that the site's kind of authentication needs; the rest are empty.
struct Credentials {
  std::string password;
  std::string endpoint;
  std::string client_id;
  std::string client_secret;
};

/// Checks the files of TLS too. A secret that others can read is a usage error.
Credentials read_credentials(const fabric::Access& access);

}  // namespace assay::client
