#include "report/junit.hpp"

#include <array>
#include <string_view>

#include <fmt/format.h>

#include "report/strings.hpp"

namespace assay::report {
namespace {

constexpr std::array<std::string_view, 4> outcome_tags{"", "failure", "error", "skipped"};
using OutcomeCounts = std::array<std::size_t, outcome_tags.size()>;

std::string xml_attribute(std::string_view text) { return escape_markup(one_line(text)); }

std::string count_attributes(const OutcomeCounts& counts) {
  const auto [passed, failures, errors, skipped] = counts;
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")",
                     passed + failures + errors + skipped, failures, errors, skipped);
}

// Some servers show only a failure's text, and some only the output, so both tell it all.
std::string case_element(const TestSuite& suite, const TestCase& test) {
  const std::string text =
      escape_markup(test.message + (test.detail.empty() ? "" : "\n" + test.detail));
  std::string out = fmt::format("    <testcase classname=\"{}\" name=\"{}\">\n",
                                xml_attribute(suite.name), xml_attribute(test.name));
  if (test.outcome != TestOutcome::passed) {
    out += fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n",
                       outcome_tags.at(static_cast<std::size_t>(test.outcome)),
                       xml_attribute(test.message), text);
  }
  return out + "      <system-out>" + text + "</system-out>\n    </testcase>\n";
}

std::string properties_element(const TestSuite& suite) {
  if (suite.properties.empty()) return "";
  std::string out = "    <properties>\n";
  for (const auto& [name, value] : suite.properties) {
    out += fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", xml_attribute(name),
                       xml_attribute(value));
  }
  return out + "    </properties>\n";
}

}  // namespace

std::string render_junit(const std::vector<TestSuite>& suites) {
  OutcomeCounts all{};
  std::string body;
  for (const TestSuite& suite : suites) {
    OutcomeCounts counts{};
    std::string cases;
    for (const TestCase& test : suite.cases) {
      ++counts.at(static_cast<std::size_t>(test.outcome));
      ++all.at(static_cast<std::size_t>(test.outcome));
      cases += case_element(suite, test);
    }
    body +=
        fmt::format("  <testsuite name=\"{}\" {}>\n{}{}  </testsuite>\n", xml_attribute(suite.name),
                    count_attributes(counts), properties_element(suite), cases);
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"assay\" "
      "{}>\n{}</testsuites>\n",
      count_attributes(all), body);
}

}  // namespace assay::report
