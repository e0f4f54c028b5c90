#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "apps/shard/batch.hpp"
#include "apps/shard/slicing.hpp"
#include "base/supervise.hpp"
#include "support/temp_dir.hpp"
#include "support/thrown.hpp"

namespace assay::apps {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

RC_GTEST_PROP(ShardSlices, TileTheBatchAsEvenlyAsTheMultipleAllows, ()) {
  const int ranks = *rc::gen::inRange(1, 90);
  const std::int64_t multiple = *rc::gen::inRange(1, 70);
  const Batch batch{.items = *rc::gen::inRange(ranks, 5000) * multiple, .multiple = multiple};
  const auto slices = slices_of(batch, ranks);
  RC_ASSERT(std::ssize(slices) == ranks);
  std::int64_t next = 0;
  for (const Slice& slice : slices) {
    RC_ASSERT(slice.offset == next);
    RC_ASSERT(slice.count > 0 && slice.count % multiple == 0);
    RC_ASSERT(std::abs(slice.count - slices[0].count) <= multiple);
    next += slice.count;
  }
  RC_ASSERT(next == batch.items);
  RC_ASSERT(!tiling_fault(slices, batch.items));
}

TEST(ShardSlices, ABatchThatLeavesARankIdleOrAPartGroupIsRefused) {
  EXPECT_THAT(test::thrown([] { slices_of({.items = 8, .multiple = 4}, 3); }),
              HasSubstr("2: a batch of 8 in groups of 4 leaves some of 3 ranks without work"));
  EXPECT_THAT(test::thrown([] { slices_of({.items = 1022, .multiple = 4}, 1); }),
              HasSubstr("no multiple of 4"));
}

TEST(ShardSlices, AGapOverlapOrExcessIsNamed) {
  EXPECT_EQ(tiling_fault({{5, 5}, {0, 5}}, 10), std::nullopt);
  EXPECT_EQ(tiling_fault({{0, 5}, {0, 5}}, 10), "item 0 is in two shards");
  EXPECT_EQ(tiling_fault({{0, 4}, {5, 5}}, 10), "item 4 is in no shard");
  EXPECT_EQ(tiling_fault({{0, 5}, {5, 4}}, 10), "item 9 is in no shard");
  EXPECT_THAT(tiling_fault({{0, 5}, {5, 6}}, 10).value(), HasSubstr("the batch has 10"));
}

TEST(ShardReduction, GoesByPositionAndWeighsAMeanByTheItems) {
  const std::vector<std::vector<double>> parts{{1, 8}, {5, 4}};
  const std::vector<Slice> slices{{0, 3}, {3, 1}};
  EXPECT_THAT(reduce(Reduction::sum, parts, slices), ElementsAre(6, 12));
  EXPECT_THAT(reduce(Reduction::mean, parts, slices), ElementsAre(2, 7));
  EXPECT_THAT(reduce(Reduction::min, parts, slices), ElementsAre(1, 4));
  EXPECT_THAT(reduce(Reduction::max, parts, slices), ElementsAre(5, 8));
  EXPECT_THAT(reduce(Reduction::join, parts, slices), ElementsAre(1, 8, 5, 4));
}

class ShardSlicing : public testing::Test {
 public:
  test::TempDir dir;

  // Two items and then one, which the dry run's lines must give as well.
  std::vector<std::string> sliced(const SlicedFile& shape, const std::string& bytes) const {
    const test::TempDir out;
    const auto source = dir.write("it's in", bytes);
    const std::vector<Slice> slices{{0, 2}, {2, 1}};
    check_sliceable(shape, source, 3);
    write_slices(shape, source, slices, {out / "0", out / "1"});
    std::vector<std::string> parts{out.read("0"), out.read("1")};
    for (std::size_t i = 0; i < slices.size(); ++i) {
      base::capture({{"sh", "-c", slice_line(shape, source, slices[i], out / "by hand")}}, {});
      EXPECT_EQ(out.read("by hand"), parts[i]);
    }
    return parts;
  }
  std::string refusal(const SlicedFile& shape, const std::string& bytes) const {
    return test::thrown([&] { sliced(shape, bytes); });
  }
};

TEST_F(ShardSlicing, EachArrayOfABinaryFileIsSlicedAlike) {
  EXPECT_THAT(sliced({.item_bytes = 2, .arrays = 2}, "a0a1a2a3b0b1b2b3"),
              ElementsAre("a0a1b0b1", "a2b2"));
}

TEST_F(ShardSlicing, LinesKeepTheirEndsAndEverySliceGetsTheHeader) {
  EXPECT_THAT(sliced({}, "1\n2\n3\n4\n"), ElementsAre("1\n2\n", "3\n"));
  EXPECT_THAT(sliced({}, "1\n2\n3"), ElementsAre("1\n2\n", "3"));
  EXPECT_THAT(sliced({.header = "#data 0"}, "#data 0\r\n1\r\n2\r\n3\r\n"),
              ElementsAre("#data 0\r\n1\r\n2\r\n", "#data 0\r\n3\r\n"));
  const std::string longer(3 << 20, 'x');
  EXPECT_THAT(sliced({}, "1\n" + longer + "\n3\n"), ElementsAre("1\n" + longer + "\n", "3\n"));
}

TEST_F(ShardSlicing, AnInputThatIsShortOrOfAnotherShapeIsRefused) {
  EXPECT_THAT(refusal({}, "1\n2\n"), HasSubstr("holds 2 items, but the batch has 3"));
  EXPECT_THAT(refusal({}, ""), HasSubstr("holds 0 items"));
  EXPECT_THAT(refusal({.item_bytes = 2, .arrays = 2}, "a0a1b0b1"), HasSubstr("holds 2 items"));
  EXPECT_THAT(refusal({.item_bytes = 2, .arrays = 2}, "a0a1a2b0b1b2b"),
              HasSubstr("13 bytes, which are not 2 equal arrays"));
  EXPECT_THAT(refusal({.header = "#data 0"}, "#random 1000\n1\n2\n3\n"),
              HasSubstr(":1: the first line is '#random 1000'"));
  EXPECT_THAT(test::thrown([&] { check_sliceable({}, dir.path(), 1); }),
              HasSubstr("not a plain file"));
}

}  // namespace
}  // namespace assay::apps
