// The planner's front door, which takes either policy.
#include <fmt/core.h>

#include "core/fail.h"
#include "plan/check.h"
#include "plan/classic/router.h"
#include "plan/names.h"
#include "plan/search/search.h"
#include "plan/search/tuning.h"

namespace tilewright {
namespace {

std::optional<Plan> best_of(Strategy strategy, const Problem& problem, const Chip& chip) {
  return search::best_plan(problem, chip, {.strategies = {&strategy, 1}});
}

Plan searched(const Problem& problem, const Chip& chip, const PlanOptions& options) {
  std::vector<Rejection> rejections;
  if (options.strategy) {
    const std::optional<Plan> asked = best_of(*options.strategy, problem, chip);
    if (!asked && !options.fallback) {
      fail(ErrorCode::invalid_argument, "strategy {} does not apply: {}",
           name_of(*options.strategy), search::needs_of(*options.strategy));
    }
    const std::vector<Violation> violations = asked ? check(*asked) : std::vector<Violation>();
    if (asked && (violations.empty() || !options.fallback)) return *asked;
    rejections.push_back(
        {*options.strategy, asked ? std::optional(violations.front()) : std::nullopt});
  }
  std::optional<Plan> plan = search::best_plan(problem, chip);
  if (!plan) fail(ErrorCode::not_supported, "no strategy fits {}", chip.name);
  plan->rejections = std::move(rejections);
  return std::move(*plan);
}

Candidate judge(Strategy strategy, const Report& chosen, const PlanOptions& options) {
  std::optional<Plan> plan = best_of(strategy, chosen.plan.problem, chosen.plan.chip);
  if (!plan) return {strategy, Verdict::ineligible, search::needs_of(strategy)};
  Report report = assess(std::move(*plan));
  if (!report.violations.empty() || !report.estimate || !chosen.estimate) {
    return {strategy, Verdict::did_not_fit, to_string(report.violations), std::move(report)};
  }
  const double ratio = report.estimate->time_us / chosen.estimate->time_us;
  const double slower = 100 * (ratio - 1);
  std::string reason = options.strategy == chosen.plan.strategy
                           ? fmt::format("{} was asked for", name_of(chosen.plan.strategy))
                       : search::kClearlyFaster * ratio <= 1
                           ? "no clear gain over the plainer plan"
                           : fmt::format("{:.1f}% slower", slower);
  return {strategy, Verdict::lost, std::move(reason), std::move(report)};
}

}  // namespace

Plan make_plan(const Problem& problem, const Chip& chip, const PlanOptions& options) {
  require_plannable(problem, chip);
  if (options.policy == Policy::search) return searched(problem, chip, options);
  std::optional<Plan> plan = classic::first_plan(problem, chip, options);
  // The rules know nothing of the strips that an NZ matrix must be cut along.
  return plan ? std::move(*plan) : searched(problem, chip, {});
}

std::string note(const Plan& plan) {
  if (plan.origin == Origin::given) return "given, not chosen by the planner";
  if (plan.origin != Origin::search) return classic::describe(plan);
  std::string text;
  for (const Rejection& rejection : plan.rejections) {
    text += fallback_note(rejection, search::needs_of(rejection.strategy));
  }
  return text + search::describe(plan);
}

Explanation explain(const Problem& problem, const Chip& chip, const PlanOptions& options) {
  Explanation result = {assess(make_plan(problem, chip, options))};
  const Plan& plan = result.chosen.plan;
  for (const Strategy strategy : kStrategies) {
    result.candidates.push_back(
        strategy == plan.strategy ? Candidate{strategy, Verdict::chosen, note(plan), result.chosen}
        : plan.origin == Origin::search ? judge(strategy, result.chosen, options)
                                        : classic::judge(strategy, result.chosen, options));
  }
  return result;
}

}  // namespace tilewright
