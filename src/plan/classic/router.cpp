// Tries the branches in order and keeps the first that is eligible and, with fallback, feasible.
#include <algorithm>

#include "core/fail.h"
#include "plan/check.h"
#include "plan/classic/rules.h"

namespace tilewright {
namespace {

using classic::Rules;

const classic::Branch& branch_of(Strategy strategy) {
  constexpr std::array<const classic::Branch*, kStrategies.size()> kBranches = {
      &classic::kSpecial, &classic::kToMatmul,   &classic::kMergeBatch, &classic::kIterBatch,
      &classic::kStreamK, &classic::kAswReduced, &classic::kAsw};
  return *kBranches[static_cast<std::size_t>(strategy)];
}

// The cube's branches need something to multiply.
bool has_work_for(const Rules& rules, Strategy strategy) {
  return strategy == Strategy::special || (!rules.problem.empty() && rules.k > 0);
}

bool propose(const Rules& rules, Strategy strategy, Plan& plan) {
  plan.strategy = strategy;
  plan.launches.clear();
  plan.workspace_bytes = 0;
  return has_work_for(rules, strategy) && branch_of(strategy).propose(rules, plan);
}

std::string describe(const Rules& rules, Strategy strategy) {
  if (!has_work_for(rules, strategy)) return "there is nothing to multiply";
  return branch_of(strategy).describe(rules);
}

std::optional<classic::Arbitration> arbitration_of(const Rules& rules) {
  return has_work_for(rules, Strategy::merge_batch) ? classic::arbitrate(rules) : std::nullopt;
}

bool is_arbitrated(Strategy strategy) {
  return strategy == Strategy::merge_batch || strategy == Strategy::iter_batch;
}

// Empty unless the strategy took part in one.
std::string describe_arbitration(const Rules& rules, Strategy strategy) {
  const auto arbitration = is_arbitrated(strategy) ? arbitration_of(rules) : std::nullopt;
  if (!arbitration) return {};
  return fmt::format("merging saves {:.0f} ns of copy commands and drains {:.0f} ns longer",
                     1e9 * arbitration->saved_s, 1e9 * arbitration->drain_s);
}

std::array<Strategy, kStrategies.size()> order_of(const Rules& rules,
                                                  std::optional<Strategy> first) {
  auto order = kStrategies;
  const auto position = [&](Strategy strategy) { return std::ranges::find(order, strategy); };
  if (const auto arbitration = arbitration_of(rules); arbitration && !arbitration->merge_wins()) {
    std::iter_swap(position(Strategy::merge_batch), position(Strategy::iter_batch));
  }
  if (first) std::rotate(order.begin(), position(*first), position(*first) + 1);
  return order;
}

Plan blank_plan(const Rules& rules) {
  return {.problem = rules.problem,
          .chip = rules.chip,
          .origin = rules.corrected ? Origin::rules : Origin::rules_as_written};
}

std::string why_it_lost(const Rules& rules, Strategy loser, Strategy winner,
                        const PlanOptions& options) {
  if (options.strategy == winner) return fmt::format("{} was asked for", name_of(winner));
  if (is_arbitrated(loser) && is_arbitrated(winner)) return describe_arbitration(rules, loser);
  return fmt::format("{} comes first in the rules' order", name_of(winner));
}

Candidate judge(const Rules& rules, Strategy strategy, const Report& chosen,
                const PlanOptions& options) {
  if (strategy == chosen.plan.strategy)
    return {strategy, Verdict::chosen, note(chosen.plan), chosen};
  Plan plan = blank_plan(rules);
  if (!propose(rules, strategy, plan)) {
    return {strategy, Verdict::ineligible, describe(rules, strategy)};
  }
  Report report = assess(std::move(plan));
  const bool fits = report.violations.empty();
  std::string reason = fits ? why_it_lost(rules, strategy, chosen.plan.strategy, options)
                            : to_string(report.violations);
  return {strategy, fits ? Verdict::lost : Verdict::did_not_fit, std::move(reason),
          std::move(report)};
}

}  // namespace

Plan make_plan(const Problem& problem, const Chip& chip, const PlanOptions& options) {
  require_plannable(problem, chip);
  const Rules rules(problem, chip, options.fallback);
  Plan plan = blank_plan(rules);
  for (const Strategy strategy : order_of(rules, options.strategy)) {
    if (propose(rules, strategy, plan)) {
      if (!options.fallback) return plan;
      const std::vector<Violation> violations = check(plan);
      if (violations.empty()) return plan;
      plan.rejections.push_back({strategy, violations.front()});
    } else if (strategy == options.strategy) {
      if (!options.fallback) {
        fail(ErrorCode::invalid_argument, "strategy {} does not apply: {}", name_of(strategy),
             describe(rules, strategy));
      }
      plan.rejections.push_back({strategy});
    }
  }
  // The last branch solves its sizes from capacity, and a valid chip holds its smallest tile.
  fail(ErrorCode::not_supported, "no strategy fits {}: {}", chip.name, to_string(check(plan)));
}

std::string note(const Plan& plan) {
  if (plan.origin == Origin::given) return "given, not chosen by the planner";
  const Rules rules(plan.problem, plan.chip, plan.origin == Origin::rules);
  std::string text;
  for (const auto& [strategy, violation] : plan.rejections) {
    text += fmt::format("fallback from {}, which {} ({}); ", name_of(strategy),
                        violation ? "did not fit" : "does not apply",
                        violation ? to_string(*violation) : describe(rules, strategy));
  }
  text += describe(rules, plan.strategy);
  const std::string arbitration = describe_arbitration(rules, plan.strategy);
  return arbitration.empty() ? text : text + "; " + arbitration;
}

Explanation explain(const Problem& problem, const Chip& chip, const PlanOptions& options) {
  Explanation result = {assess(make_plan(problem, chip, options))};
  const Rules rules(problem, chip, options.fallback);
  for (const Strategy strategy : kStrategies) {
    result.candidates.push_back(judge(rules, strategy, result.chosen, options));
  }
  return result;
}

}  // namespace tilewright
