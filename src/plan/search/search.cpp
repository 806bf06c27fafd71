#include "plan/search/search.h"

#include <fmt/core.h>

#include <tuple>

#include "plan/buffers.h"
#include "plan/search/strategies.h"
#include "plan/search/tuning.h"

namespace tilewright::search {
namespace {

// The plainest come first, and so win a tie.
constexpr std::array kFamilies = {&kToMatmul,   &kAswReduced,     &kAsw,       &kIterBatch,
                                  &kBatchGroup, &kBroadcastGroup, &kAFullLoad, &kBFullLoad,
                                  &kStreamK,    &kDpSk,           &kMergeBatch};

// For a heap with the lowest floor on top. The order is total, so no library's heap can vary it.
bool comes_later(const Outline& a, const Outline& b) {
  return std::tie(a.floor, b.m, b.n, a.ways, a.resident) >
         std::tie(b.floor, a.m, a.n, b.ways, b.resident);
}

class Search {
 public:
  Search(const Problem& problem, const Chip& chip, const Options& options)
      : problem_(problem), chip_(chip), options_(options) {
    if (options.candidates != nullptr) {
      witness_ = [this](const Passes& passes) {
        options_.candidates->push_back(plan_of(current_, passes));
      };
    }
  }

  std::optional<Plan> run() {
    if (problem_.k <= (problem_.b_format == MatrixFormat::nd ? 1 : 0) || problem_.empty()) {
      if (is_wanted(Strategy::special) && problem_.empty()) return plan_of(Strategy::special, {});
      if (is_wanted(Strategy::special)) keep_if_faster(tune_elementwise(problem_, chip_, witness_));
    }
    if (problem_.k > 0 && !problem_.empty()) search_the_cube();
    if (best_.exists()) return plan_of(winner_, best_.passes);
    return misfit_;
  }

 private:
  bool is_wanted(Strategy strategy) const {
    return std::ranges::contains(options_.strategies, strategy);
  }

  bool is_alone() const { return options_.strategies.size() == 1; }
  double bar() const { return options_.prunes ? best_.bar() : Timed().bar(); }

  void keep_if_faster(const Timed& timed) {
    if (timed.cycles >= best_.bar()) return;
    best_ = timed;
    winner_ = current_;
  }

  void search_the_cube() {
    const Space space(problem_, chip_);
    Shortlist list;
    list.outlines.reserve(2 * space.grids().size());
    for (const Family* family : kFamilies) {
      if (space.floor() >= bar()) return;
      if (!is_wanted(family->strategy)) continue;
      current_ = family->strategy;
      list.restart(bar());
      family->enumerate(space, is_alone(), list);
      take_in_order(space, *family, list.outlines);
    }
  }

  // The first usually sets a bar that most of the others fail, so they are sorted only after it.
  void take_in_order(const Space& space, const Family& family, std::vector<Outline>& outlines) {
    const auto take_last = [&] {
      const Outline& outline = outlines.back();
      const CubePass pass = family.draw(space, outline);
      keep_if_faster(tune(problem_, chip_, pass, {outline.floor, best_.cycles}, witness_));
      if (is_alone() && !best_.exists() && !misfit_)
        misfit_ = plan_of(current_, untuned(problem_, chip_, pass));
      outlines.pop_back();
    };
    if (outlines.empty()) return;
    std::iter_swap(std::ranges::max_element(outlines, comes_later), outlines.end() - 1);
    take_last();
    std::erase_if(outlines, [limit = bar()](const Outline& each) { return each.floor >= limit; });
    std::ranges::make_heap(outlines, comes_later);
    while (!outlines.empty() && outlines.front().floor < bar()) {
      std::ranges::pop_heap(outlines, comes_later);
      take_last();
    }
  }

  Plan plan_of(Strategy strategy, const Passes& passes) const {
    Plan plan = {
        .problem = problem_, .chip = chip_, .strategy = strategy, .origin = Origin::search};
    if (passes.cube) {
      plan.launches.emplace_back(*passes.cube);
      if (passes.vector)
        plan.workspace_bytes = partial_sums_bytes(BlockMap(problem_, *passes.cube));
    }
    if (passes.vector) plan.launches.emplace_back(*passes.vector);
    return plan;
  }

  const Problem& problem_;
  const Chip& chip_;
  const Options& options_;
  Witness witness_;
  Strategy current_ = Strategy::special, winner_ = Strategy::special;
  Timed best_;
  std::optional<Plan> misfit_;
};

}  // namespace

std::optional<Plan> best_plan(const Problem& problem, const Chip& chip, const Options& options) {
  return Search(problem, chip, options).run();
}

std::string needs_of(Strategy strategy) {
  const auto* family = std::ranges::find(kFamilies, strategy, &Family::strategy);
  return fmt::format("it needs {}", family == kFamilies.end() ? "a K of 0, or of 1 with B as ND"
                                                              : (*family)->needs);
}

std::string describe(const Plan& plan) {
  if (plan.launches.empty()) return "the output is empty, so nothing is launched";
  const auto* pass = std::get_if<CubePass>(&plan.launches.front());
  if (pass == nullptr) {
    return plan.problem.k == 1      ? "K=1: an elementwise product on the vector cores"
           : plan.problem.bias_type ? "K=0: the vector cores write the bias"
                                    : "K=0: the vector cores write zeros";
  }
  const BlockMap map(plan.problem, *pass);
  const auto plural = [](std::int64_t count) { return count == 1 ? "" : "s"; };
  const std::int64_t blocks = map.blocks / map.count.k, waves = map.steps(0);
  std::string text =
      fmt::format("{} block{} in {} wave{}", blocks, plural(blocks), waves, plural(waves));
  if (map.block_items > 1) text += fmt::format("; {} items a block", map.block_items);
  if (map.split_blocks > 0) {
    text += fmt::format("; the last {} cut {} ways", map.split_blocks,
                        map.cuts.m * map.cuts.n * map.cuts.k);
  }
  if (map.count.k > 1) text += fmt::format("; K cut {} ways", map.count.k);
  if (pass->fold_batch && map.shape.m != plan.problem.m) text += "; A's batch folded into its rows";
  return text;
}

}  // namespace tilewright::search
