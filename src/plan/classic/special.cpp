// K = 0 and K = 1 have nothing to accumulate, so the vector cores write the output.
#include <fmt/core.h>

#include "plan/buffers.h"
#include "plan/classic/rules.h"

namespace tilewright::classic {
namespace {

std::int64_t double_buffered_from(const Rules& rules) { return 2 * rules.chip.vector_cores; }

bool propose(const Rules& rules, Plan& plan) {
  if (rules.problem.empty()) return true;
  if (rules.k > 1) return false;
  plan.launches.emplace_back(elementwise_pass(rules));
  return true;
}

std::string describe(const Rules& rules) {
  if (rules.problem.empty()) return "the output is empty, so nothing is launched";
  if (rules.k > 1) return fmt::format("K={} is neither 0 nor 1", rules.k);
  if (rules.k == 0) {
    return fmt::format("K=0: {} vector cores write {}", rules.chip.vector_cores,
                       rules.problem.bias_type ? "the bias" : "zeros");
  }
  const std::int64_t least = double_buffered_from(rules);
  return fmt::format("K=1: an elementwise product on {} vector cores, {} as B={}{}{}",
                     rules.chip.vector_cores,
                     rules.batch >= least ? "double-buffered" : "single-buffered", rules.batch,
                     rules.batch >= least ? ">=" : "<", least);
}

}  // namespace

const Branch kSpecial = {propose, describe};

VectorPass elementwise_pass(const Rules& rules) {
  const bool double_buffered = rules.k > 0 && rules.batch >= double_buffered_from(rules);
  return fit_vector_pass(rules.problem, rules.chip,
                         {.k = rules.k > 0 ? 1 : 0, .copies = double_buffered ? 2 : 1});
}

}  // namespace tilewright::classic
