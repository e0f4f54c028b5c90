#pragma once

#include <string>

#include <gmock/gmock.h>

#include "apps/catalogue/problem.hpp"
#include "support/thrown.hpp"

namespace assay::apps {

/// `body` starts on line 3, and [smoke] follows it.
inline App small_entry(const std::string& body) {
  return parse_app("schema = 'assay.app/1'\nprogram = 'p'\n" + body + "\n[smoke]\n", "a.toml");
}

inline std::string small_entry_fault(const std::string& body, const Choice& choice = {},
                                     int ranks = 1) {
  return test::thrown([&] { problem_for(small_entry(body), choice, ranks); });
}

inline App frozen_entry() {
  return find_app(ASSAY_SOURCE_DIR "/tests/data/frozen/app-1/slab.toml");
}

}  // namespace assay::apps
