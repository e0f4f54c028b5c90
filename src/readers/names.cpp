#include "readers/names.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "readers/benchmark/rules.hpp"
#include "readers/number.hpp"

namespace assay::readers {
namespace {

using NameWords = std::vector<std::string>;

// The likeliest first. The plain ones mark a baseline anywhere in a name, the others only alone.
const NameWords baseline_words{"baseline", "base",     "control", "reference", "ref",  "old",
                               "before",   "original", "orig",    "previous",  "prev", "main",
                               "master",   "without",  "off",     "a"};
const NameWords plain_baseline_words{"baseline", "old", "before", "original", "orig"};
const NameWords change_words{"new",     "newer",   "newest",    "after",     "candidate",
                             "patched", "changed", "optimised", "optimized", "treatment"};

bool has_word(const NameWords& words, const std::string& word) {
  return std::ranges::find(words, word) != words.end();
}

bool has_any_word(const NameWords& words, const NameWords& wanted) {
  return std::ranges::find_first_of(words, wanted) != words.end();
}

// For each name, the words that not all of them have: `new` and `old` of `new/app` and `old/app`.
std::vector<NameWords> own_words(const std::vector<std::string>& names) {
  std::vector<NameWords> own;
  std::map<std::string, std::size_t> uses;
  for (const std::string& name : names) {
    const NameWords& words = own.emplace_back(name_words(name));
    for (const std::string& word : std::set(words.begin(), words.end())) ++uses[word];
  }
  for (NameWords& words : own) {
    std::erase_if(words, [&](const std::string& word) { return uses[word] == names.size(); });
  }
  return own;
}

}  // namespace

std::vector<std::string> name_words(std::string_view name) {
  std::string letters;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool hump = i > 0 && name[i - 1] >= 'a' && name[i] <= 'Z';
    if (hump || !is_letter(name[i])) letters += ' ';
    if (is_letter(name[i])) letters += name[i];
  }
  letters = base::lower_case(letters);
  const auto words = base::words(letters);
  return {words.begin(), words.end()};
}

Sense sense_of(std::string_view name) {
  using benchmark::Regex;
  const auto counted = [](const std::string& things) {
    return Regex(
        "(?:(?:n|num|number|of|no|total|omp|mpi|problem|message|msg|batch|block|array|matrix|input|"
        "grid|mesh|data|buffer|file) ?)*(?:" +
        things + ")(?: count| per [a-z]+)?");
  };
  static const std::vector<std::pair<Sense, Regex>> senses{
      {Sense::arm, Regex("arm|variant|version|treatment|group|build|config|command")},
      {Sense::value, Regex("value|time|seconds|wall|elapsed|duration|runtime|result")},
      {Sense::measure, Regex("latency|bandwidth|throughput|rate|speed|speedup|performance|energy|"
                             "[kmgt]?flops|(?:wall|elapsed|run|real) ?time")},
      {Sense::label, Regex("run|rep|repeat|repetition|iter|iteration|trial|id|index|date|timestamp|"
                           "host|hostname|seed|job|(?:job|run|p) ?id")},
      {Sense::parameter,
       counted("n|np|n[xyz]|ppn|threads|thread count|ranks|rank count|procs|processes|tasks|nodes|"
               "node count|cores|cpus|gpus|workers|clients|concurrency|size|bytes|length|batch|dim|"
               "atoms|particles|elements|cells|scale")},
      {Sense::work, counted("iterations?|iters?|loops|steps|timesteps|reps|repeats|repetitions|ops|"
                            "operations|calls|items|requests|tokens|count|work")},
      {Sense::subject, Regex("(?:kernel|test|function|op|operation|query|input|dataset|workload|"
                             "problem|class|grid|mesh|model|scenario|benchmark|case)(?: name)?")},
      {Sense::description,
       Regex("name|label|tag|compiler|flags|(?:git ?)?(?:commit|sha|hash|rev|revision|branch)")}};
  // `4 threads` is one setting, and so an arm.
  if (std::ranges::any_of(name, is_digit)) return Sense::other;
  const std::string words = base::join(name_words(name), " ");
  for (const auto& [sense, regex] : senses) {
    if (regex.is_all_of(words)) return sense;
  }
  return Sense::other;
}

bool names_an_arm(std::string_view name) {
  const NameWords words = name_words(name);
  return has_any_word(words, plain_baseline_words) || has_any_word(words, change_words) ||
         (words.size() == 1 && has_word(baseline_words, words[0]));
}

std::size_t named_baseline(const std::vector<std::string>& arms, bool order_is_chance) {
  if (arms.size() < 2) return 0;
  const std::vector<NameWords> own = own_words(arms);
  const auto is = [&](std::size_t arm, const std::string& word) {
    if (base::lower_case(arms[arm]) == word) return true;
    // In a command, as in `app --keep-old-files`, the word may mean anything.
    const bool may_stand_anywhere = arms[arm].find(' ') == std::string::npos || order_is_chance ||
                                    arm == 0 || has_any_word(own[0], change_words);
    if (may_stand_anywhere && has_word(plain_baseline_words, word)) return has_word(own[arm], word);
    return word != "a" && own[arm] == NameWords{word};
  };
  const auto first_is_one_of = [&](const NameWords& words) {
    return std::ranges::any_of(words, [&](const std::string& word) { return is(0, word); });
  };
  if (!order_is_chance && first_is_one_of(baseline_words)) return 0;
  for (const std::string& word : baseline_words) {
    // `default` before `off` contradicts nothing.
    const bool contradicts = (word != "off" || is(0, "on")) && (word != "a" || is(0, "b"));
    for (std::size_t arm = 0; arm < arms.size(); ++arm) {
      if (is(arm, word) && (order_is_chance || contradicts)) return arm;
    }
  }
  if (!first_is_one_of(change_words)) return 0;
  for (std::size_t arm = 1; arm < arms.size(); ++arm) {
    if (!has_any_word(name_words(arms[arm]), change_words)) return arm;
  }
  return 0;
}

bool means_failure(std::string_view cell) {
  static const benchmark::Regex failure(
      R"((?i)fail(?:ed|ure)?|err(?:or)?|crash(?:ed)?|killed|abort(?:ed)?|lost|oom|dnf|timed?[ _-]?out|)"
      R"(segfault|segmentation fault.*|n/?a|null|-inf|-nan|\*+|#[a-z/0]+[!?]|#n/a)");
  return failure.is_all_of(cell);
}

}  // namespace assay::readers
