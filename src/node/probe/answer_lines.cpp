
#include <algorithm>
#include <array>
#include <cstdio>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "node/probe/probe.hpp"

// A line is `@assay-node/1 NAME DIGEST NUMBER COUNT PIECE|`. The pieces in order are JSON, and the
// digest is that of the name and all of them.

namespace assay::node {
namespace {

using Json = nlohmann::json;

constexpr std::string_view line_marker = "@assay-node/1 ";
constexpr std::size_t longest_name = 255;
constexpr std::size_t room_for_name_and_piece = 448;
constexpr std::array<std::string_view, 4> kind_names{"stuck", "cpu", "load", "gpu"};

std::string digest_of(std::string_view name, const std::string& text) {
  return base::sha256(std::string(name) + ' ' + text).substr(0, 12);
}

std::string encode(const Answer& answer) {
  Json json{{"host", answer.shape.host},
            {"cores", Json::array()},
            {"numa", Json::array()},
            {"gpus", Json::array()},
            {"cpu_model", answer.cpu_model},
            {"governor", answer.governor},
            {"problems", Json::array()},
            {"survivors", answer.survivors},
            {"missing_paths", answer.missing_paths}};
  for (const base::IdSet& core : answer.shape.cores) json["cores"].push_back(core.to_string());
  for (const base::IdSet& cpus : answer.shape.numa_domains)
    json["numa"].push_back(cpus.to_string());
  for (const placement::Gpu& gpu : answer.shape.gpus) {
    json["gpus"].push_back(
        {{"vendor", placement::vendor_names.at(static_cast<std::size_t>(gpu.vendor))},
         {"entry", gpu.entry},
         {"uuid", gpu.uuid},
         {"bus_id", gpu.bus_id},
         {"near", gpu.near_cpus.to_string()},
         {"slice", gpu.is_slice}});
  }
  for (const Problem& problem : answer.problems) {
    json["problems"].push_back(
        {{"kind", kind_names.at(static_cast<std::size_t>(problem.kind))}, {"text", problem.text}});
  }
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

base::IdSet cpus_from(const Json& json) {
  return base::IdSet::parse(json.get<std::string>()).value();
}

placement::Gpu gpu_from(const Json& json) {
  const auto& names = placement::vendor_names;
  const auto* name = std::ranges::find(names, json.at("vendor").get<std::string>());
  std::optional<placement::Vendor> vendor;
  if (name != names.end()) vendor = static_cast<placement::Vendor>(name - names.begin());
  return {vendor.value(),    json.at("entry"),           json.at("uuid"),
          json.at("bus_id"), cpus_from(json.at("near")), json.at("slice")};
}

std::optional<Answer> decode(const std::string& text) try {
  const Json json = base::parse_json(text);
  Answer answer{.shape = {.host = json.at("host")}};
  json.at("cpu_model").get_to(answer.cpu_model);
  json.at("governor").get_to(answer.governor);
  json.at("survivors").get_to(answer.survivors);
  json.at("missing_paths").get_to(answer.missing_paths);
  for (const Json& core : json.at("cores")) answer.shape.cores.push_back(cpus_from(core));
  for (const Json& domain : json.at("numa")) answer.shape.numa_domains.push_back(cpus_from(domain));
  for (const Json& gpu : json.at("gpus")) answer.shape.gpus.push_back(gpu_from(gpu));
  for (const Json& problem : json.at("problems")) {
    const auto* kind = std::ranges::find(kind_names, problem.at("kind").get<std::string>());
    if (kind == kind_names.end()) return std::nullopt;
    answer.problems.push_back(
        {static_cast<ProblemKind>(kind - kind_names.begin()), problem.at("text")});
  }
  return answer;
} catch (const Json::exception&) {
  return std::nullopt;
} catch (const std::bad_optional_access&) {
  return std::nullopt;
}

struct Piece {
  std::string_view name;
  std::string_view digest;
  std::size_t number = 0;
  std::size_t count = 0;
  std::string_view text;
};

std::optional<Piece> piece_in(std::string_view line) {
  const std::size_t start = line.rfind(line_marker);
  if (start == std::string_view::npos) return std::nullopt;
  line.remove_prefix(start + line_marker.size());
  std::array<std::string_view, 4> fields;
  for (std::string_view& field : fields) {
    const std::size_t space = line.find(' ');
    if (space == std::string_view::npos) return std::nullopt;
    field = line.substr(0, space);
    line.remove_prefix(space + 1);
  }
  const auto number = base::to_number<std::size_t>(fields[2]);
  const auto count = base::to_number<std::size_t>(fields[3]);
  const std::size_t end = line.rfind('|');
  if (!number || !count || end == std::string_view::npos) return std::nullopt;
  return Piece{fields[0], fields[1], *number, *count, line.substr(0, end)};
}

std::optional<std::string> assemble(const std::vector<Piece>& pieces) {
  const Piece& first = pieces.front();
  std::map<std::size_t, std::string_view> in_order;
  for (const Piece& piece : pieces) {
    // Two nodes under one name: neither answer can be trusted to be the right node's.
    if (piece.digest != first.digest) return std::nullopt;
    in_order.emplace(piece.number, piece.text);
  }
  std::string text;
  for (const auto& [number, part] : in_order) text += part;
  if (in_order.size() != first.count || digest_of(first.name, text) != first.digest) {
    return std::nullopt;
  }
  return text;
}

}  // namespace

std::vector<std::string> cut_into_lines(const std::string& name, std::string_view json) {
  const auto is_blank = [](unsigned char c) { return c <= ' '; };
  if (name.empty() || name.size() > longest_name || std::ranges::any_of(name, is_blank)) {
    throw base::usage_error("'" + base::printable(name) + "' cannot be a node's name",
                            "use one word of at most 255 bytes");
  }
  // With no `@`, nothing in it can pass for the marker.
  std::string text;
  for (const char c : json) text += c == '@' ? std::string("\\u0040") : std::string(1, c);
  const std::string digest = digest_of(name, text);
  const std::size_t width = room_for_name_and_piece - name.size();
  const std::size_t count = (text.size() + width - 1) / width;
  // A login script may have left a line unfinished.
  std::vector<std::string> lines{"\n"};
  for (std::size_t i = 0; i < count; ++i) {
    lines.push_back(fmt::format("{}{} {} {} {} {}|\n", line_marker, name, digest, i + 1, count,
                                text.substr(i * width, width)));
  }
  return lines;
}

std::map<std::string, std::string> join_lines(std::string_view output) {
  std::map<std::string_view, std::vector<Piece>> by_name;
  for (const std::string_view line : base::split(output, '\n')) {
    if (const auto piece = piece_in(line)) by_name[piece->name].push_back(*piece);
  }
  std::map<std::string, std::string> texts;
  for (const auto& [name, pieces] : by_name) {
    if (auto text = assemble(pieces)) texts.emplace(name, std::move(*text));
  }
  return texts;
}

std::vector<std::string> answer_lines(const std::string& name, const Answer& answer) {
  return cut_into_lines(name, encode(answer));
}

std::map<std::string, Answer> parse_answers(std::string_view output) {
  std::map<std::string, Answer> answers;
  for (const auto& [name, text] : join_lines(output)) {
    if (auto answer = decode(text)) answers.emplace(name, std::move(*answer));
  }
  return answers;
}

void print_at_once(const std::string& line) {
  if (std::fputs(line.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
    throw base::system_error("cannot write the answer");
}

int exit_code_of(const char* program, const std::function<void()>& serve) try {
  serve();
  return 0;
} catch (const base::Error& error) {
  std::fprintf(stderr, "%s: %s\n  fix: %s\n", program, error.what(), error.fix().c_str());
  return error.exit_code();
} catch (const std::exception& fault) {
  std::fprintf(stderr, "%s: %s\n", program, fault.what());
  return 1;
}

}  // namespace assay::node
