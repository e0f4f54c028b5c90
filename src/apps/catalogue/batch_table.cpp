#include <algorithm>
#include <iterator>

#include "apps/catalogue/parts.hpp"
#include "apps/shard/shard.hpp"

namespace assay::apps {
namespace {

std::int64_t batch_number(const Table& table, std::string_view key, std::int64_t fallback) {
  if (!table.has(key)) return fallback;
  const std::int64_t number = table.integer(key).value_or(0);
  if (number < 1) throw table.wrong(key, "is not positive", "give 1 or more");
  return number;
}

std::string batch_pattern(const Table& table, std::string_view key) {
  const base::Value pattern = table.value(key);
  if (table.has(key) && check_pattern(pattern.text, pattern.origin) != 1)
    throw pattern.wrong("does not have exactly one group", "put ( ) around the number");
  return pattern.text;
}

std::vector<SlicedFile> read_sliced_files(const Table& mode, const Table& batch) {
  auto links = mode.named("links");
  std::vector<SlicedFile> files;
  for (const Table& item : batch.items("slice")) {
    const SlicedFile sliced{item.text("file"), batch_number(item, "item-bytes", 0),
                            batch_number(item, "arrays", 1), item.text("header")};
    if (links[sliced.file].text.empty())
      throw item.wrong("file", "names no input", "give a name under [links]");
    if (std::ranges::count(files, sliced.file, &SlicedFile::file) > 0)
      throw item.wrong("file", "is sliced twice", "keep one");
    if (sliced.item_bytes == 0 && item.has("arrays"))
      throw item.wrong("arrays", "has no use in a file of lines", "add item-bytes, or remove it");
    if (sliced.item_bytes > 0 && item.has("header"))
      throw item.wrong("header", "has no use beside item-bytes", "remove one of the two");
    files.push_back(sliced);
  }
  return files;
}

// The checks that compare a whole batch's numbers are exactly those that have a reduction.
std::map<std::string, Reduction> read_reductions(const Table& mode, const Table& batch) {
  std::map<std::string, Reduction> reductions;
  const auto named = batch.named("reduce");
  for (const Table& check : mode.items("check")) {
    const std::string name = check.text("name");
    const bool of_whole = check.text("kind") == "agrees" || check.text("kind") == "reference";
    const auto how = named.find(name);
    if (of_whole && how == named.end()) {
      throw check.wrong("name", "is of the whole batch, but has no reduction",
                        "name it under [batch.reduce], with sum, mean, min, max or join");
    }
    if (how == named.end()) continue;
    if (!of_whole) {
      throw how->second.wrong("is for a check that every shard passes by itself",
                              "remove it; only agrees and reference checks are reduced");
    }
    reductions[name] = how->second.choice<Reduction>(reduction_names);
  }
  return reductions;
}

// All shards are judged by the same rules, where a pattern with such a name could never match.
void refuse_rank_names(const Table& mode) {
  std::vector<Table> tables = mode.items("check");
  std::ranges::copy(mode.items("excuse"), std::back_inserter(tables));
  tables.push_back(mode);
  for (const char* key : {"merit", "batch", "links"}) {
    if (const auto table = mode.table(key)) tables.push_back(*table);
  }
  for (const Table& table : tables) {
    for (const base::TomlNode& member : table.node().items) {
      if (member.key == "arguments" || member.key == "size" || member.key == "checked") continue;
      if (std::ranges::any_of(table.words(member.key), differs_by_rank)) {
        throw member.wrong("uses offset or count, which differ by rank",
                           "use them only in arguments, [env] and [decks]");
      }
    }
  }
}

bool tells_the_offset(const Table& mode) {
  std::vector<std::string> texts = mode.words("arguments");
  for (const char* key : {"env", "decks"}) {
    for (const auto& named : mode.named(key)) texts.push_back(named.second.text);
  }
  return std::ranges::any_of(texts, [](const std::string& text) {
    return text.find(base::shell_variable(offset_name)) != std::string::npos;
  });
}

Batch read_replicas(const Table& batch) {
  for (const base::TomlNode& member : batch.node().items) {
    if (member.key != "speaks-for") throw member.wrong("has no use for replicas", "remove it");
  }
  return {.speaks_for = batch_pattern(batch, "speaks-for")};
}

}  // namespace

std::vector<Key> batch_keys() {
  using enum Holds;
  return {{"items", expression},
          {"multiple", expression},
          {"says-count", pattern},
          {"says-offset", pattern},
          {"speaks-for", pattern},
          {"reduce", text, Many::named},
          {"slice",
           table,
           Many::list,
           {{"file"},
            {"item-bytes", expression},
            {"arrays", expression},
            {"header"},
            {"when", expression}}}};
}

Names rank_names(Type type) {
  if (type != Type::sharded) return {};
  return {{offset_name, base::shell_variable(offset_name)},
          {count_name, base::shell_variable(count_name)}};
}

Batch read_batch(Type type, const Table& mode, int ranks) {
  const Table table = *mode.table("batch");
  if (type != Type::sharded) return read_replicas(table);
  if (!table.has("items")) throw table.wrong("items", "has no items", "say how many there are");
  if (table.has("speaks-for")) throw table.wrong("speaks-for", "is for replicas", "remove it");
  refuse_rank_names(mode);
  Batch batch{.items = batch_number(table, "items", 0),
              .multiple = batch_number(table, "multiple", 1),
              .files = read_sliced_files(mode, table),
              .says_count = batch_pattern(table, "says-count"),
              .says_offset = batch_pattern(table, "says-offset"),
              .reductions = read_reductions(mode, table)};
  if (batch.files.empty() && !tells_the_offset(mode)) {
    throw table.wrong("items", "would be the same for every rank, which makes replicas",
                      "pass {{offset}} and {{count}} to the program, or add a [[batch.slice]]");
  }
  if (const auto why = why_indivisible(batch, ranks))
    throw base::usage_error(*why, "change the size");
  return batch;
}

}  // namespace assay::apps
