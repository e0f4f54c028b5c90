#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

// Results as a CI server lists them. Every string is plain text and may hold any bytes.
namespace assay::report {

enum class TestOutcome : std::uint8_t { passed, failure, error, skipped };

struct TestCase {
  std::string name;  ///< unique in its suite, and the same in every run, since servers track it
  TestOutcome outcome = TestOutcome::passed;
  std::string message;  ///< one line
  std::string detail;
};

struct TestSuite {
  std::string name;
  std::vector<std::pair<std::string, std::string>> properties;
  std::vector<TestCase> cases;
};

/// Well-formed XML in UTF-8 that ends in a newline.
std::string render_junit(const std::vector<TestSuite>& suites);

}  // namespace assay::report
