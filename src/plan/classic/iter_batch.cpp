// IterBatch: each core takes whole items, so no input is read twice. L1 holds them in the first of
// four forms that fits: (a) the core's one item; (b) two items in turn; (c) the smaller operand,
// while the other streams along K; (d) chunks of both.
#include <fmt/core.h>

#include <algorithm>

#include "chip/costs.h"
#include "plan/buffers.h"
#include "plan/classic/rules.h"

namespace tilewright::classic {
namespace {

// Copies with shorter rows are too slow.
constexpr std::int64_t kMinRowBytes = 128;

std::int64_t items_per_core(const Rules& rules) { return ceil_div(rules.batch, rules.cores); }

// How many items share L1: the one being multiplied, and the next if there is one.
std::int64_t in_turn(const Rules& rules) {
  return std::min<std::int64_t>(items_per_core(rules), 2);
}

std::int64_t operand_bytes(const Rules& rules, std::int64_t side) {
  return side * rules.k * rules.dt;
}

// The length of a chunk, or 0 if the rules do not allow the form.
std::int64_t chunk_in_form(const Rules& rules, Resident resident) {
  const std::int64_t l1 = rules.chip.bytes.l1;
  if (resident == Resident::both) {
    return in_turn(rules) * operand_bytes(rules, rules.m + rules.n) <= l1 ? rules.k : 0;
  }
  const std::int64_t kept = resident == Resident::smaller ? std::min(rules.m, rules.n) : 0;
  const std::int64_t budget = kept > 0 ? l1 / in_turn(rules) - operand_bytes(rules, kept) : l1;
  const std::int64_t chunk =
      round_down(budget / (2 * (rules.m + rules.n - kept) * rules.dt),
                 rules.corrected ? k_granule(rules.problem.a_type) : kFractalRows);
  return chunk * rules.dt >= kMinRowBytes ? std::min(chunk, rules.k) : 0;
}

CubePass pass_in_form(const Rules& rules, Resident resident, std::int64_t chunk) {
  const bool one_tile = 2 * kAccumulatorBytes * rules.m * rules.n <= rules.chip.bytes.l0c;
  const std::int64_t side = one_tile ? kMaxSide : rules.square_side(2);
  CubePass pass = {.cores = rules.cores,
                   .block = {rules.m, rules.n, rules.k},
                   .m_blocks = 1,
                   .n_blocks = 1,
                   .share = BatchShare{rules.cores, items_per_core(rules)},
                   .resident = resident,
                   .l1_k = chunk,
                   .l1_items = resident == Resident::both ? in_turn(rules) : 1,
                   .tile = {std::min(rules.m, side), std::min(rules.n, side)}};
  rules.fit_k(pass);
  return pass;
}

// If corrected, a form that padding pushes out of L1 gives way to a later one that fits.
std::optional<CubePass> iterated_pass(const Rules& rules) {
  if (!rules.equal_batches() || rules.batch < rules.cores) return std::nullopt;
  std::optional<CubePass> first;
  for (const Resident resident : {Resident::both, Resident::smaller, Resident::neither}) {
    const std::int64_t chunk = chunk_in_form(rules, resident);
    if (chunk == 0) continue;
    const CubePass pass = pass_in_form(rules, resident, chunk);
    if (!rules.corrected ||
        layout_of(rules.problem, rules.chip, pass).used(Space::l1) <= rules.chip.bytes.l1) {
      return pass;
    }
    if (!first) first = pass;
  }
  return first;
}

bool propose(const Rules& rules, Plan& plan) {
  const std::optional<CubePass> pass = iterated_pass(rules);
  if (pass) plan.launches.emplace_back(*pass);
  return pass.has_value();
}

std::string describe_streamed(const Rules& rules, const CubePass& pass) {
  const bool both_cut = pass.resident == Resident::neither;
  const std::string form =
      both_cut ? "form d, both operands cut along K"
               : fmt::format("form c, {} resident ({} B of L1/{}) and the other cut along K",
                             residence_of(pass).a ? "A" : "B",
                             operand_bytes(rules, std::min(rules.m, rules.n)), in_turn(rules));
  const bool passed_over = chunk_in_form(rules, Resident::both) > 0 ||
                           (both_cut && chunk_in_form(rules, Resident::smaller) > 0);
  return fmt::format(
      "{}{}: k_l1={}, dValueA={} B, dValueB={} B",
      passed_over ? "fallback from an earlier form, which overflows L1 once padded; " : "", form,
      pass.l1_k, pass.l1_k * rules.dt, rules.n * rules.dt);
}

std::string describe(const Rules& rules) {
  if (!rules.equal_batches()) return "the batches of A and B differ";
  if (rules.batch < rules.cores) {
    return fmt::format("B={} is fewer than the {} cores", rules.batch, rules.cores);
  }
  const std::int64_t item_bytes = operand_bytes(rules, rules.m + rules.n);
  const std::optional<CubePass> pass = iterated_pass(rules);
  if (!pass) {
    return fmt::format("an item needs {} B of L1, and its chunks of K would be shorter than {} B",
                       item_bytes, kMinRowBytes);
  }
  if (pass->resident != Resident::both) return describe_streamed(rules, *pass);
  return fmt::format("form {}(MK+KN)*dtype={} B <= L1={} B",
                     pass->l1_items == 1 ? "a, one item resident: " : "b, two items in turn: 2*",
                     pass->l1_items * item_bytes, rules.chip.bytes.l1);
}

}  // namespace

const Branch kIterBatch = {propose, describe};

bool iter_batch_is_eligible(const Rules& rules) { return iterated_pass(rules).has_value(); }

}  // namespace tilewright::classic
