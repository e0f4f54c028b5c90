#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "apps/catalogue/parts.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

namespace assay::apps {
namespace {

// The path for `name`, whose folders are made. None of them may be a link, which could lead out.
std::filesystem::path place_for_input(const std::filesystem::path& folder,
                                      const std::string& name) {
  check_inside({name, "an input's name"});
  std::filesystem::path path = folder;
  for (const auto& part : std::filesystem::path(name).parent_path()) {
    path /= part;
    if (std::error_code absent; std::filesystem::is_symlink(path, absent)) {
      throw base::Error(base::Exit::failed, path.string() + " is a link", "use a new folder");
    }
    base::make_folder(path);
  }
  return folder / name;
}

}  // namespace

void check_inside(const base::Value& name) {
  const auto parts = base::split(name.text, '/');
  const auto strays = [](std::string_view part) {
    return part.empty() || part == "." || part == "..";
  };
  if (name.text.empty() || std::ranges::any_of(parts, strays)) {
    throw name.wrong("is not a name within the run's folder",
                     "write one such as in.txt or data/in");
  }
}

void read_inputs(const Table& mode, Problem& problem) {
  std::map<std::string, std::string> origins;
  for (const std::string_view key : {"decks", "links"}) {
    for (const auto& [name, value] : mode.named(key)) {
      const base::Value place{name, value.origin};
      check_inside(place);
      if (!origins.emplace(name, value.origin).second) {
        throw place.wrong("is both a deck and a link", "keep one");
      }
      if (key == "decks") {
        problem.decks[name] = value.text;
      } else if (!value.text.empty()) {
        problem.links[name] = std::filesystem::absolute(value.text);
      }
    }
  }
  for (const auto& [name, origin] : origins) {
    const auto below = origins.lower_bound(name + "/");
    if (below == origins.end() || !below->first.starts_with(name + "/")) continue;
    throw base::Value{below->first, below->second}.wrong("lies within the deck or link " + name,
                                                         "give it a place of its own");
  }
}

void lay_out(const Problem& problem, const std::filesystem::path& folder) {
  for (const auto& [name, target] : problem.links) {
    if (std::error_code absent; !std::filesystem::exists(target, absent)) {
      throw base::usage_error(fmt::format("the input {} is missing: {}", name, target.string()),
                              "`assay apps show` lists the parameter that names it, for --set");
    }
  }
  base::make_folder(folder);
  for (const auto& [name, text] : problem.decks) {
    base::File(place_for_input(folder, name), O_WRONLY | O_CREAT | O_EXCL).write(text);
  }
  for (const auto& [name, target] : problem.links) {
    const std::filesystem::path path = place_for_input(folder, name);
    if (::symlink(target.c_str(), path.c_str()) != 0) {
      throw base::system_error("cannot make the link " + path.string());
    }
  }
}

std::vector<std::string> lay_out_lines(const Problem& problem,
                                       const std::filesystem::path& folder) {
  const auto quoted = [](const std::filesystem::path& path) {
    return base::quote((path.string().starts_with('-') ? "." / path : path).string());
  };
  std::vector<std::string> lines{"mkdir -p " + quoted(folder)};
  std::set<std::filesystem::path> made{""};
  const auto place = [&](const std::filesystem::path& name) {
    if (made.insert(name.parent_path()).second) {
      lines.push_back("mkdir -p " + quoted(folder / name.parent_path()));
    }
    return quoted(folder / name);
  };
  for (const auto& [name, text] : problem.decks) {
    const std::string path = place(name);
    lines.push_back(fmt::format("printf %s {} > {}", base::quote(text), path));
  }
  for (const auto& [name, target] : problem.links) {
    const std::string path = place(name);
    lines.push_back(fmt::format("ln -s {} {}", quoted(target), path));
  }
  return lines;
}

}  // namespace assay::apps
