#pragma once

#include <string>
#include <string_view>

#include "base/command.hpp"

// The secrets that this process has met, and text without them.
namespace assay::base {

/// What stands in a secret's place.
inline constexpr std::string_view secret_mark = "[masked]";

/// Whether all of a variable's value is a secret. SORT_KEY=3 and TOKEN_FILE=/a/path are none.
bool is_secret(std::string_view name, std::string_view value);

/// Remembers the secrets in the command's words and in its whole environment.
void learn_secrets(const Command& command);
void learn_secrets(std::string_view shell_line);

/// With the mark in place of each known secret, however it is quoted, and of each password in a
/// URL. A value so short that it could be ordinary output is masked only after its name. Give it
/// whole lines.
std::string masked(std::string_view text);

}  // namespace assay::base
