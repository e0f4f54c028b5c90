#include "readers/benchmark/result_list.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"

namespace assay::readers::benchmark {

bool ResultList::take(std::string_view line) {
  bool is_used = place_ != Place::outside;
  while (!line.empty() && !sheet_.has_problem()) {
    if (place_ == Place::in_list) {
      line = take_within_list(line);
      continue;
    }
    if (place_ == Place::outside) {
      const auto found = start_.find(line);
      if (found.empty()) {
        if (member_.is_in(line)) sheet_.report_torn();
        break;
      }
      line.remove_prefix(static_cast<std::size_t>(found[0].data() - line.data()));
      is_used = true;
      visitor_.boundary();
    }
    const std::size_t bracket = line.find('[');
    place_ = bracket == std::string_view::npos ? Place::before_list : Place::in_list;
    line.remove_prefix(place_ == Place::in_list ? bracket + 1 : line.size());
  }
  if (depth_ > 0) result_ += '\n';
  return is_used;
}

void ResultList::finish() {
  if (place_ == Place::outside) return;
  sheet_.report(Problem::Kind::torn, "the JSON is cut short", "let the benchmark run to its end");
}

// Returns what follows the list's end.
std::string_view ResultList::take_within_list(std::string_view text) {
  static const Regex part_of_result(R"("\w+"\s*:)");
  constexpr std::size_t largest_result = std::size_t{256} << 20;
  if (result_.size() > largest_result) {
    sheet_.report(Problem::Kind::unusable, "a result has over 256 MiB", "run fewer rounds");
    return {};
  }
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (depth_ > 0 || text[at] == '{') {
      take_byte_of_result(text[at]);
    } else if (text[at] == ']') {
      place_ = Place::outside;
      visitor_.boundary();
      return text.substr(at + 1);
    } else if (text[at] != ',' && text[at] != ' ' && text[at] != '\t') {
      if (part_of_result.is_in(text.substr(at))) sheet_.report_torn();
      break;
    }
  }
  return {};
}

void ResultList::take_byte_of_result(char byte) {
  result_ += byte;
  if (in_string_) {
    in_string_ = escaped_ || byte != '"';
    escaped_ = !escaped_ && byte == '\\';
  } else if (byte == '"') {
    in_string_ = true;
  } else if (byte == '{') {
    ++depth_;
  } else if (byte == '}' && --depth_ == 0) {
    take_result(std::exchange(result_, ""));
  }
}

void ResultList::take_result(const std::string& text) {
  // C++ and Python write these bare, which JSON does not allow.
  static const Regex undefined(R"((?:":|[\[,])\s*(-?(?:NaN|nan|Infinity|inf))\s*[,}\]])");
  auto result = base::try_parse_json(text);
  if (result.is_discarded()) {
    std::string valid;
    std::string_view rest = text;
    for (auto found = undefined.find(rest); !found.empty(); found = undefined.find(rest)) {
      valid.append(rest.data(), found[1].data()).append("null");
      rest = after(found[1], rest);
    }
    result = base::try_parse_json(valid.append(rest));
  }
  if (result.is_object()) return visitor_.result(result);
  sheet_.report(Problem::Kind::torn, "the result that ends here is torn, and no JSON",
                "keep other output out of the JSON, and give it as the program wrote it");
}

const nlohmann::json& member_at(const nlohmann::json& value, std::string_view path) {
  static const nlohmann::json absent;
  const nlohmann::json* member = &value;
  for (const std::string_view key : base::split(path, '/')) {
    const auto found = member->find(key);
    if (found == member->end()) return absent;
    member = &*found;
  }
  return *member;
}

std::string text_of(const nlohmann::json& value) {
  if (value.is_null()) return "";
  if (value.is_number_float()) return fmt::format("{}", value.get<double>());
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string text_at(const nlohmann::json& value, std::string_view path) {
  return text_of(member_at(value, path));
}

}  // namespace assay::readers::benchmark
