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

struct Form {
  explicit Form(const Rules& rules)
      : per_core(ceil_div(rules.batch, rules.cores)),
        in_turn(std::min<std::int64_t>(per_core, 2)),
        smaller_bytes(std::min(rules.m, rules.n) * rules.k * rules.dt),
        item_bytes((rules.m + rules.n) * rules.k * rules.dt) {
    const std::int64_t l1 = rules.chip.bytes.l1;
    const auto longest_chunk = [&](std::int64_t budget, std::int64_t streamed_sides) {
      return round_down(budget / (2 * streamed_sides * rules.dt), kFractalRows);
    };
    if (in_turn * item_bytes <= l1) {
      resident = Resident::both;
      chunk = rules.k;
      return;
    }
    chunk = longest_chunk(l1 / in_turn - smaller_bytes, std::max(rules.m, rules.n));
    if (chunk * rules.dt >= kMinRowBytes) {
      resident = Resident::smaller;
    } else {
      chunk = longest_chunk(l1, rules.m + rules.n);
    }
    fits = chunk * rules.dt >= kMinRowBytes;
    if (rules.corrected) chunk = round_down(chunk, k_granule(rules.problem.a_type));
    chunk = std::min(chunk, rules.k);
  }

  std::int64_t per_core, in_turn, smaller_bytes, item_bytes;
  Resident resident = Resident::neither;
  std::int64_t chunk = 0;
  bool fits = true;
};

CubePass iterated_pass(const Rules& rules, const Form& form) {
  const bool one_tile = 2 * kAccumulatorBytes * rules.m * rules.n <= rules.chip.bytes.l0c;
  const std::int64_t side = one_tile ? kMaxSide : rules.square_side(2);
  CubePass pass = {.cores = rules.cores,
                   .block = {rules.m, rules.n, rules.k},
                   .m_blocks = 1,
                   .n_blocks = 1,
                   .share = BatchShare{rules.cores, form.per_core},
                   .resident = form.resident,
                   .l1_k = form.chunk,
                   .l1_items = form.resident == Resident::both ? form.in_turn : 1,
                   .tile = {std::min(rules.m, side), std::min(rules.n, side)}};
  rules.fit_k(pass);
  return pass;
}

bool propose(const Rules& rules, Plan& plan) {
  if (!iter_batch_is_eligible(rules)) return false;
  plan.launches.emplace_back(iterated_pass(rules, Form(rules)));
  return true;
}

std::string describe(const Rules& rules) {
  if (!rules.equal_batches()) return "the batches of A and B differ";
  if (rules.batch < rules.cores) {
    return fmt::format("B={} is fewer than the {} cores", rules.batch, rules.cores);
  }
  const Form form(rules);
  if (!form.fits) {
    return fmt::format("an item needs {} B of L1, and its chunks of K would be shorter than {} B",
                       form.item_bytes, kMinRowBytes);
  }
  if (form.resident == Resident::both) {
    return fmt::format("form {}: {}(MK+KN)*dtype={} B <= L1={} B",
                       form.in_turn == 1 ? "a, one item resident" : "b, two items in turn",
                       form.in_turn == 1 ? "" : "2*", form.in_turn * form.item_bytes,
                       rules.chip.bytes.l1);
  }
  const std::int64_t chunk = iterated_pass(rules, form).l1_k;
  const std::string layout =
      form.resident == Resident::neither
          ? "form d, both operands cut along K"
          : fmt::format("form c, {} resident ({} B of L1/{}) and the other cut along K",
                        rules.m <= rules.n ? "A" : "B", form.smaller_bytes, form.in_turn);
  return fmt::format("{}: k_l1={}, dValueA={} B, dValueB={} B", layout, chunk, chunk * rules.dt,
                     rules.n * rules.dt);
}

}  // namespace

const Branch kIterBatch = {propose, describe};

bool iter_batch_is_eligible(const Rules& rules) {
  return rules.equal_batches() && rules.batch >= rules.cores && Form(rules).fits;
}

}  // namespace tilewright::classic
