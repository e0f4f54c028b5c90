#include "debug/stack_view.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "debug/stack_json.hpp"
#include "debug/stacks.hpp"
#include "report/json.hpp"
#include "report/render.hpp"
#include "report/strings.hpp"

namespace assay::debug {
namespace {

// Groups whose stacks agree down to some frame.
using Bundle = std::vector<const StackGroup*>;

std::size_t ranks_in(const Bundle& bundle) {
  std::size_t ranks = 0;
  for (const StackGroup* group : bundle) ranks += group->ranks;
  return ranks;
}

std::string bundle_label(const Bundle& bundle) {
  std::vector<base::IdSet::Range> ranges;
  for (const StackGroup* group : bundle)
    ranges.insert(ranges.end(), group->rank_set.ranges().begin(), group->rank_set.ranges().end());
  std::ranges::sort(ranges);
  base::IdSet set;
  for (const auto& [first, last] : ranges) set.add(first, last);
  const std::size_t ranks = ranks_in(bundle);
  std::string text = set.to_string();
  if (text.size() > 60 || set.size() < ranks) {
    text = fmt::format("{},… ({} in all)", text.substr(0, text.rfind(',', 60)), ranks);
  }
  if (bundle.size() == 1 && !bundle[0]->hosts.empty())
    text += " on " + report::shortened(bundle[0]->hosts, 40);
  return (ranks == 1 ? "rank " : "ranks ") + text;
}

class TreeGrower {
 public:
  explicit TreeGrower(const MergedStacks& stacks) : stacks_(stacks) {
    Bundle all;
    for (const StackGroup& group : stacks.groups) all.push_back(&group);
    if (!all.empty()) grow(all, 0, 0);
  }

  report::Tree tree;

 private:
  // By their next frame. A group that has none stands alone.
  static std::vector<Bundle> forks_of(const Bundle& bundle, std::size_t frame, bool by_line) {
    std::vector<Bundle> forks;
    for (const StackGroup* group : bundle) {
      auto fork = std::ranges::find_if(forks, [&](const Bundle& other) {
        if (frame >= std::min(group->frames.size(), other[0]->frames.size())) return false;
        const StackFrame& ours = group->frames[frame];
        const StackFrame& theirs = other[0]->frames[frame];
        return by_line ? ours == theirs : ours.function == theirs.function;
      });
      if (fork == forks.end()) fork = forks.emplace(fork);
      fork->push_back(group);
    }
    std::ranges::stable_sort(forks, {}, ranks_in);
    return forks;
  }

  // Two groups with the same functions throughout were told apart by their lines.
  static bool differ_by_line(const Bundle& bundle) {
    return std::ranges::any_of(bundle, [&](const StackGroup* group) {
      return group != bundle[0] && std::ranges::equal(group->frames, bundle[0]->frames, {},
                                                      &StackFrame::function, &StackFrame::function);
    });
  }

  static std::string common_place(const Bundle& bundle, std::size_t frame) {
    const std::string& place = bundle[0]->frames[frame].place;
    const auto agrees = [&](const StackGroup* group) {
      return group->frames[frame].place == place;
    };
    return std::ranges::all_of(bundle, agrees) ? place.substr(place.rfind('/') + 1) : "";
  }

  void grow(const Bundle& bundle, std::size_t frame, std::size_t depth) {
    const std::size_t ranks = ranks_in(bundle);
    report::Branch branch{.depth = depth,
                          .label = bundle_label(bundle),
                          .share = static_cast<double>(ranks) / static_cast<double>(stacks_.ranks),
                          .marked = bundle.size() == 1 && ranks == stacks_.groups.front().ranks &&
                                    ranks < stacks_.groups.back().ranks};
    const bool by_line = differ_by_line(bundle);
    std::vector<Bundle> forks = forks_of(bundle, frame, by_line);
    const std::size_t first = frame;
    for (; forks.size() == 1 && frame < bundle[0]->frames.size();
         forks = forks_of(bundle, ++frame, by_line)) {
      branch.lines.emplace_back(report::shortened(bundle[0]->frames[frame].function, 120),
                                common_place(bundle, frame));
    }
    if (bundle.size() == 1 && frame == 0) {
      branch.lines.emplace_back("no stack: " + why_no_stack(*bundle[0]), "");
    } else if (bundle.size() == 1 && frame == first) {
      branch.lines.emplace_back("(no further call)", common_place(bundle, frame - 1));
    } else if (first > 0 && frame > first && !trunk_has_place_[depth - 1]) {
      // The trunk cannot show the line of a call in which its branches differ.
      const std::string caller = common_place(bundle, first - 1);
      std::string& note = branch.lines[0].second;
      if (!caller.empty()) note += (note.empty() ? "from " : ", from ") + caller;
    }
    trunk_has_place_.resize(depth);
    trunk_has_place_.push_back(frame > 0 && !common_place(bundle, frame - 1).empty());
    tree.branches.push_back(std::move(branch));
    if (bundle.size() == 1) return;
    for (const Bundle& fork : forks) grow(fork, frame, depth + 1);
  }

  const MergedStacks& stacks_;
  std::vector<bool> trunk_has_place_;  ///< by depth: whether a branch's last frame shows its line
};

}  // namespace

std::vector<report::Block> stack_blocks(const std::string& claim, const MergedStacks& stacks,
                                        bool roomy) {
  const MergedStacks shown = with_fewer_groups(stacks, roomy ? 200 : 12);
  std::vector<report::Block> blocks{report::Headline{claim, stacks.finding, report::Tone::open},
                                    TreeGrower(shown).tree};
  std::size_t left_out = shown.ranks;
  for (const StackGroup& group : shown.groups) left_out -= std::min(left_out, group.ranks);
  if (left_out > 0) {
    blocks.emplace_back(report::Paragraph{
        fmt::format("The tree has the rarest stacks and the commonest, and leaves out {}.",
                    base::counted(left_out, "rank"))});
  }
  return blocks;
}

std::string present_stacks(const std::string& title, const MergedStacks& stacks, StackFormat format,
                           bool colour) {
  if (format == StackFormat::json) {
    nlohmann::ordered_json json{{"schema", "assay.stacks/1"}, {"title", title}};
    json.update(stacks_json(stacks));
    return report::json_text(json);
  }
  const report::Document document{"assay stacks",
                                  stack_blocks(title, stacks, format == StackFormat::html)};
  if (format == StackFormat::html) return report::render_html(document);
  if (format == StackFormat::markdown) return report::render_markdown(document);
  return report::render_text(document, colour);
}

}  // namespace assay::debug
