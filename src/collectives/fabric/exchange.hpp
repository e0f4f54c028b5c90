#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "collectives/fabric/site.hpp"

// What passes between Assay and `assay-fabric`: a call on its stdin, and the answer on its stdout.
// A call names the files of secrets and holds none. An answer may hold a token.
namespace assay::fabric {

enum class Action : std::uint8_t { credentials, reserve, end_step, release, list };
inline constexpr std::array<std::string_view, 5> action_names{"credentials", "reserve", "end-step",
                                                              "release", "list"};

struct Call {
  Action action = Action::list;
  Access access;
  std::string id;  ///< of the reservation
  std::string step;
  int addresses = 0;
};

struct Answer {
  std::string token;
  bool reused = false;
  std::vector<std::string> ids;  ///< of every cluster
};

std::string encode(const Call& call);
std::string encode(const Answer& answer);
std::string encode(const base::Error& failure);

Call decode_call(std::string_view text);
/// Throws the failure that `text` holds. No error quotes `text`.
Answer decode_answer(std::string_view text);

}  // namespace assay::fabric
