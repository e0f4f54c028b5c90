#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "report/plot.hpp"

// What a report says, apart from how it looks. Every string is plain text and may hold any bytes:
// each renderer escapes it for its own format.
namespace assay::report {

enum class Tone : std::uint8_t { neutral, good, bad, open };

struct Heading {
  std::string text;
};

/// A finding, read as "claim: detail".
struct Headline {
  std::string claim;
  std::string detail;
  Tone tone = Tone::neutral;
};

struct Paragraph {
  std::string text;
};

struct Warning {
  std::string text;
};

/// Text shown as it is, such as a command or a program's output.
struct Code {
  std::string caption;
  std::string text;
};

enum class Align : std::uint8_t { left, right };

struct Column {
  std::string name;
  Align align = Align::left;
};

struct Table {
  std::string caption;
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;  ///< a short row ends in empty cells
};

/// Labels and their texts.
struct Facts {
  std::vector<std::pair<std::string, std::string>> items;
};

using Block = std::variant<Heading, Headline, Paragraph, Warning, Code, Table, Facts, Plot>;

struct Document {
  std::string title;  ///< HTML only: the other formats open with their first block
  std::vector<Block> blocks;
};

}  // namespace assay::report
