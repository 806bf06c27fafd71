// The checker on plans with known faults, and the laws that hold for every plan.
#include <gmock/gmock.h>

#include <set>

#include "plan/block_map.h"
#include "plan/cases.h"

namespace tilewright {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

std::string faults(const Plan& plan) { return to_string(check(plan)); }

template <typename Edit>
std::string faults_after(const Problem& problem, Edit edit) {
  Plan plan = by_rules(problem);
  edit(cube_of(plan));
  return faults(plan);
}

constexpr std::array kPolicies = {Policy::search, Policy::rules};

const Problem kAsw = batched(32, 2048, 2048, 8192);
const Problem kIterated = batched(128, 64, 64, 512);
const Problem kMerged = batched(2048, 32, 32, 256);
const Problem kStreamed = batched(4, 256, 256, 8192);

TEST(Check, FindsTheFaultsOfTheRulesAsWritten) {
  EXPECT_EQ(faults(as_written(batched(4, 128, 128, 10240))),
            "128 tasks must run together but there are 32 cores");
  EXPECT_THAT(faults(as_written(batched(8, 16, 7168, 1536))),
              HasSubstr("workspace needs 7340032 B but has 3670016 B"));
  EXPECT_EQ(faults(as_written(batched(32, 1024, 1024, 512))),
            "L0C needs 4194304 B but has 262144 B");
  EXPECT_THAT(faults(as_written(batched(63, 7, 1, 4211, DType::fp16))),
              HasSubstr("L0A needs 149504 B but has 65536 B"));
}

TEST(Check, CountsEachMemoryWithItsCopies) {
  EXPECT_EQ(faults_after(kAsw, [](CubePass& pass) { pass.tile.k = 96; }),
            "L0A needs 67584 B but has 65536 B; L0B needs 67584 B but has 65536 B");
  EXPECT_EQ(faults_after(kAsw, [](CubePass& pass) { pass.l1_k = 369; }),
            "L1 needs 540672 B but has 524288 B");
  EXPECT_EQ(faults_after(kAsw, [](CubePass& pass) { pass.l1_k = 368; }), "");
  EXPECT_EQ(faults_after(kIterated, [](CubePass& pass) { pass.l1_items = 5; }),
            "L1 needs 655360 B but has 524288 B");
  EXPECT_EQ(faults_after(kMerged, [](CubePass& pass) { pass.l1_items = 9; }),
            "L1 needs 589824 B but has 524288 B");

  Plan vector = by_rules(batched(128, 256, 256, 1));
  vector.launches = {VectorPass{.cores = 64, .k = 1, .rows = 128, .cols = 256, .copies = 2}};
  EXPECT_EQ(faults(vector), "UB needs 265216 B but has 253952 B");
}

TEST(Check, ABiasNeedsRoomInL1AndTheBiasTable) {
  Problem problem = kMerged;
  problem.bias_type = DType::fp32;
  EXPECT_EQ(faults(as_written(problem)), "L1 needs 524800 B but has 524288 B");
  EXPECT_EQ(by_rules(problem).strategy, Strategy::merge_batch);

  problem = batched(32, 16, 1040, 16);
  problem.bias_type = DType::bf16;
  EXPECT_THAT(faults(as_written(problem)), HasSubstr("bias table needs 4160 B but has 4096 B"));
}

TEST(Check, PadsTheContiguousAxisToAFractalsWidth) {
  Problem problem = batched(32, 16, 16, 64, DType::int8);
  const auto l1_bytes = [&] {
    const Plan plan = as_written(problem);
    return bytes_used(buffer_layout(plan, plan.launches.at(0)), Space::l1);
  };
  EXPECT_EQ(l1_bytes(), (16 + 32) * 64);
  problem.trans_b = Transpose::yes;
  EXPECT_EQ(l1_bytes(), (16 + 16) * 64);
}

TEST(Check, FindsGapsAndOverlaps) {
  EXPECT_EQ(faults_after(kAsw, [](CubePass& pass) { pass.block.k = 8000; }),
            "K is not covered: the plan computes 8000 of 8192");
  EXPECT_EQ(faults_after(kAsw, [](CubePass& pass) { pass.tail = {Tail::Kind::retile, 11, 12}; }),
            "M is not covered: the plan computes 1936 of 2048");
  EXPECT_THAT(faults_after(kAsw, [](CubePass& pass) { pass.k_slices = 2; }),
              HasSubstr("nothing adds them up"));
  EXPECT_EQ(faults_after(kIterated, [](CubePass& pass) { pass.cores = 16; }),
            "the batch is not covered: the plan computes 64 of 128");
  EXPECT_EQ(faults_after(kIterated, [](CubePass& pass) { pass.l1_k = 256; }),
            "k_l1 is 256 but must be at least 512");
  EXPECT_EQ(faults_after(kMerged, [](CubePass& pass) { pass.block.n = 64; }),
            "N is not covered: the plan computes 16 of 32");
  EXPECT_EQ(faults_after(kStreamed, [](CubePass& pass) { pass.block.k = 2048; }),
            "K is cut into 8 pieces but 4 already cover it");
}

TEST(Check, KeepsNzWeightsFromTheVectorCores) {
  Problem problem = batched(8, 64, 64, 1);
  problem.b_format = MatrixFormat::nz;
  EXPECT_THAT(faults(as_written(problem)), HasSubstr("B as NZ on the vector cores"));
  for (const Policy policy : {Policy::rules, Policy::search}) {
    const Plan plan = make_plan(problem, ascend950(), {policy, true, Strategy::special});
    EXPECT_NE(plan.strategy, Strategy::special);
    EXPECT_EQ(faults(plan), "");
  }
}

TEST(Check, FindsMissingAndRepeatedLaunches) {
  Plan plan = by_rules(kStreamed);
  plan.launches.pop_back();
  EXPECT_THAT(faults(plan), HasSubstr("nothing adds them up"));
  plan.launches.clear();
  EXPECT_THAT(faults(plan), HasSubstr("not covered"));
  plan = by_rules(kAsw);
  plan.launches.push_back(plan.launches.front());
  EXPECT_THAT(faults(plan), HasSubstr("launches that write the output is 2"));
}

TEST(Check, NamesAParameterThatMakesNoSense) {
  EXPECT_EQ(faults_after(kAsw, [](CubePass& pass) { pass.tile.m = -16; }),
            "base_m is -16 but must be at least 1");
  EXPECT_EQ(faults_after(kAsw, [](CubePass& pass) { pass.cores = 33; }),
            "used_core_num is 33 but must be at most 32");
  EXPECT_EQ(faults_after(kAsw, [](CubePass& pass) { pass.tile.k = 40; }),
            "base_k is 40 but must be a multiple of 16 (whole fractals)");
  EXPECT_THAT(faults_after(kAsw, [](CubePass& pass) { pass.block.m = pass.block.n = kMaxSide; }),
              HasSubstr("L0C needs at least 9223372036854775807 B"));
}

TEST(BlockMap, WalksDownABandAndBackAlongTheNext) {
  const BlockMap map(batched(1, 5, 2, 1), {.cores = 1, .block = {1, 1, 1}, .window = 2});
  std::string walk;
  for (std::int64_t step = 0; step < map.steps(0); ++step) {
    const Block block = map.at(0, step);
    walk += std::to_string(block.m.begin) + std::to_string(block.n.begin) + ' ';
  }
  EXPECT_EQ(walk, "00 10 01 11 21 31 41 20 30 40 ");
}

// Walks every core's blocks. Each output must get all of K, in slices that follow each other.
bool covers_exactly_once(const Problem& problem, const CubePass& pass) {
  const BlockMap map(problem, pass);
  std::vector<std::int64_t> summed(problem.batch().count() * problem.m * problem.n);
  for (std::int64_t task = 0; task < map.tasks; ++task) {
    if (task / map.cores >= map.steps(task % map.cores)) return false;
    const auto [items, m, n, k, partial] = map.at(task % map.cores, task / map.cores);
    for (std::int64_t item = items.begin; item < items.begin + items.size; ++item) {
      for (std::int64_t row = m.begin; row < m.begin + m.size; ++row) {
        for (std::int64_t col = n.begin; col < n.begin + n.size; ++col) {
          std::int64_t& so_far = summed.at((item * problem.m + row) * problem.n + col);
          if (so_far != k.begin || k.size == 0) return false;
          so_far += k.size;
        }
      }
    }
  }
  return std::ranges::all_of(summed, [&](std::int64_t k) { return k == problem.k; });
}

TEST(BlockMap, EveryFeasibleCandidateComputesEachProductOnce) {
  Draw draw;
  std::set<Strategy> strategies;
  std::set<Tail::Kind> tails;
  for (int i = 0; i < 1500; ++i) {
    Problem problem = draw.problem(40, 150);
    problem.k *= draw.up_to(30);
    for (Candidate& candidate :
         explain(problem, draw.small_chip(), {draw.among(kPolicies)}).candidates) {
      if (!candidate.report || !candidate.report->violations.empty()) continue;
      strategies.insert(candidate.strategy);
      if (candidate.strategy == Strategy::special) continue;
      CubePass pass = cube_of(candidate.report->plan);
      if (candidate.strategy == Strategy::asw && draw.one_in(2)) {
        pass.tail = {Tail::Kind::split, draw.up_to(4), draw.up_to(4)};
      }
      tails.insert(pass.tail.kind);
      ASSERT_TRUE(covers_exactly_once(problem, pass)) << problem << name_of(candidate.strategy);
    }
  }
  EXPECT_EQ(strategies.size(), kStrategies.size());
  EXPECT_EQ(tails.size(), 4);
}

TEST(Check, AgreesWithWalkingTheBlocks) {
  Draw draw;
  int covering = 0;
  for (int i = 0; i < 4000; ++i) {
    const Problem problem = batched(draw.up_to(3), draw.up_to(9), draw.up_to(9), draw.up_to(9));
    const CubePass pass = {.cores = draw.up_to(32),
                           .block = {draw.up_to(9), draw.up_to(9), draw.up_to(9)},
                           .k_slices = draw.up_to(3),
                           .window = draw.up_to(4) - 1,
                           .l1_k = 16,
                           .tile = {16, 16, 16},
                           .partial_sums = true};
    Plan plan = {problem, ascend950(), Strategy::stream_k};
    plan.launches = {pass, VectorPass{.cores = 1, .reduces = true, .rows = 1, .cols = 1}};
    if (draw.one_in(2))
      cube_of(plan).m_blocks = std::min(draw.up_to(9), 1 + (problem.m - 1) / pass.block.m);
    const bool covers = covers_exactly_once(problem, cube_of(plan));
    ASSERT_EQ(estimate(plan).has_value(), covers) << problem << ": " << faults(plan);
    covering += covers ? 1 : 0;
  }
  EXPECT_GT(covering, 400);
}

// The limits that hold whatever the layout is, counted without it.
bool tile_fits(const Plan& plan) {
  const auto* pass = plan.launches.empty() ? nullptr : std::get_if<CubePass>(&plan.launches[0]);
  if (pass == nullptr) return true;
  const auto fractals = [](std::int64_t extent, std::int64_t side) {
    return (extent - 1) / side + 1;
  };
  const std::int64_t m = fractals(pass->tile.m, 16), n = fractals(pass->tile.n, 16);
  const std::int64_t width = 32 / size_of(plan.problem.a_type);
  const std::int64_t k = fractals(pass->tile.k, width);
  const Chip::Bytes& bytes = plan.chip.bytes;
  return 2 * m * k * 512 <= bytes.l0a && 2 * n * k * 512 <= bytes.l0b &&
         m * n * 1024 <= bytes.l0c && (m + n) * fractals(pass->l1_k, width) * 512 <= bytes.l1;
}

testing::AssertionResult is_feasible(const Problem& problem, const Chip& chip,
                                     const PlanOptions& options = {}) {
  const auto [plan, violations, time] = assess(make_plan(problem, chip, options));
  if (violations.empty() && tile_fits(plan) && time && std::isfinite(time->time_us) &&
      time->time_us >= time->roofline_us * (1 - 1e-9)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << problem << " on " << chip.name << ": " << note(plan) << "; " << to_string(violations);
}

TEST(Recommendation, IsFeasibleOnEveryChipInEveryType) {
  Draw draw;
  for (int i = 0; i < 2000; ++i) {
    const Problem shape =
        i % 4 == 0 ? draw.problem(kMaxBatchCount, kMaxSide) : draw.problem(4096, 8192);
    for (const DType type : kRealTypes) {
      for (const auto& [chip, aliases] : builtin_chips()) {
        if (!chip.supports(type)) continue;
        ASSERT_TRUE(is_feasible(Draw::typed(shape, type), chip, {draw.among(kPolicies)}));
      }
    }
  }
}

TEST(Recommendation, IsFeasibleOnAnyValidChipWhicheverStrategyIsAskedFor) {
  Draw draw;
  for (int i = 0; i < 30000; ++i) {
    const Problem problem = draw.problem(512, i % 8 == 0 ? kMaxSide : 1024);
    ASSERT_TRUE(is_feasible(problem, draw.small_chip(),
                            {draw.among(kPolicies), true, draw.among(kStrategies)}));
  }
}

TEST(Recommendation, IsThePlanAsWrittenWheneverThatFits) {
  Draw draw;
  int compared = 0;
  for (int i = 0; i < 8000; ++i) {
    const Problem problem = Draw::typed(draw.problem(4096, 8192), DType::fp16);
    const Plan written = as_written(problem);
    if (!check(written).empty()) continue;
    const Plan plan = by_rules(problem);
    ASSERT_THAT(plan.rejections, IsEmpty()) << problem;
    ASSERT_TRUE(plan.launches == written.launches) << problem << ": " << note(plan);
    ++compared;
  }
  EXPECT_GT(compared, 4000);
}

}  // namespace
}  // namespace tilewright
