#pragma once

#include <string>
#include <string_view>
#include <vector>

// What counts as a secret.
namespace assay::base {

struct Secret {
  std::string lead;  ///< what stood before it: "DB_PASS=", "--token "
  std::string value;
};

std::vector<Secret> secrets_in_variable(std::string_view name, std::string_view value);
std::vector<Secret> secrets_in_words(const std::vector<std::string>& words);
std::vector<Secret> secrets_in_line(std::string_view shell_line);

/// From now on `masked` replaces them.
void remember(const std::vector<Secret>& secrets);
/// Those values that `masked` replaces wherever they stand.
std::vector<std::string> known_secret_values();

/// In order, as views into `text`.
std::vector<std::string_view> url_passwords(std::string_view text);

}  // namespace assay::base
