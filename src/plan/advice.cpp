// Changes come in families, such as the lengths that one side might take. A family is tried from
// its mildest change to its boldest, and gives at most one piece of advice.
#include "tilewright/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/arithmetic.h"
#include "tilewright/error.h"

namespace tilewright {
namespace {

using Kind = Advice::Kind;

// A bolder change must beat a milder one of its family by this much.
constexpr double kMargin = 1.02;
// From a fractal's rows to the longest run of bytes that a copy gains from.
constexpr std::array<std::int64_t, 6> kMultiples = {16, 32, 64, 128, 256, 512};

struct Side {
  std::string_view name;
  std::int64_t Problem::* length;
};
constexpr std::array<Side, 3> kSides = {
    {{"m", &Problem::m}, {"n", &Problem::n}, {"k", &Problem::k}}};

Transpose flipped(Transpose transpose) {
  return transpose == Transpose::no ? Transpose::yes : Transpose::no;
}

// The outermost axis grows, and an operand that is shared along it stays shared.
Problem with_larger_batch(Problem problem, std::int64_t factor) {
  const BatchAxes batch = problem.batch();
  int axis = 0;
  while (axis + 1 < kMaxBatchRank && batch.extents[axis] == 1) ++axis;
  for (BatchAxes* axes : {&problem.batch_a, &problem.batch_b}) {
    if (axes->extents[axis] == batch.extents[axis]) axes->extents[axis] *= factor;
  }
  return problem;
}

class Adviser {
 public:
  Adviser(const Problem& problem, const Chip& chip, const PlanOptions& options)
      : problem_(problem), chip_(chip), options_(options) {
    options_.fallback = true;
    time_us_ = estimate(make_plan(problem, chip, options_)).value_or(Estimate{}).time_us;
  }

  std::vector<Advice> run() && {
    if (problem_.empty() || problem_.k == 0) return {};
    consider(Kind::default_options, "plan with the default options", problem_, 1, {});
    close_family();
    resize_sides();
    transpose();
    change_formats();
    enlarge_batch();
    std::ranges::stable_sort(advice_, std::greater{}, &Advice::speedup);
    return std::move(advice_);
  }

 private:
  // `work` is how much of what the user wants the changed problem gets done.
  void consider(Kind kind, std::string change, const Problem& changed, double work,
                const PlanOptions& options) {
    Report report;
    try {
      report = assess(make_plan(changed, chip_, options));
    } catch (const Error&) {
      return;  // The change takes the problem past a limit, or the chip lacks what it needs.
    }
    if (!report.estimate) return;
    const double speedup = work * time_us_ / report.estimate->time_us;
    if (speedup < (kind == Kind::batch ? kLeastBatchGain : kLeastGain)) return;
    if (best_ && speedup < kMargin * best_->speedup) return;
    best_ = Advice{kind, std::move(change), std::move(report), speedup};
  }

  void consider(Kind kind, std::string change, const Problem& changed, double work = 1) {
    consider(kind, std::move(change), changed, work, options_);
  }

  // Keeps the family's best change, if it gains more than `to_beat`.
  void close_family(double to_beat = 0) {
    if (best_ && best_->speedup > to_beat) advice_.push_back(*std::move(best_));
    best_.reset();
  }

  void resize(const Side& side) {
    const std::int64_t length = problem_.*side.length;
    Problem changed = problem_;
    std::int64_t& resized = changed.*side.length;
    for (const std::int64_t multiple : kMultiples) {
      if (resized % multiple == 0) continue;
      resized = round_up(length, multiple);
      consider(Kind::pad, fmt::format("pad {} from {} to {}", side.name, length, resized), changed);
    }
    resized = length;
    for (const std::int64_t multiple : kMultiples) {
      if (resized % multiple == 0) continue;
      resized = round_down(length, multiple);
      if (16 * (length - resized) > length) break;
      consider(Kind::trim,
               fmt::format("trim {} from {} to {}, counting by the operation", side.name, length,
                           resized),
               changed, static_cast<double>(resized) / static_cast<double>(length));
    }
    close_family();
  }

  // Padding several sides at once is advice only if it clearly beats padding any one.
  void resize_sides() {
    const std::size_t first = advice_.size();
    for (const Side& side : kSides) resize(side);
    double best_alone = 1;
    for (std::size_t i = first; i < advice_.size(); ++i) {
      best_alone = std::max(best_alone, advice_[i].speedup);
    }
    for (const std::int64_t multiple : kMultiples) {
      // The bits of `chosen` say which of kSides are padded.
      for (const unsigned chosen : {0b011U, 0b101U, 0b110U, 0b111U}) pad_together(chosen, multiple);
    }
    close_family(kLeastGain * best_alone);
  }

  void pad_together(unsigned chosen, std::int64_t multiple) {
    Problem changed = problem_;
    std::vector<std::string> steps;
    for (std::size_t i = 0; i < kSides.size(); ++i) {
      if ((chosen >> i & 1U) == 0) continue;
      std::int64_t& length = changed.*kSides[i].length;
      if (length % multiple == 0) return;
      length = round_up(length, multiple);
      steps.push_back(fmt::format("{} to {}", kSides[i].name, length));
    }
    consider(Kind::pad, fmt::format("pad {}", fmt::join(steps, " and ")), changed);
  }

  void transpose() {
    const std::string_view a = problem_.trans_a == Transpose::no ? "A as K x M" : "A as M x K";
    const std::string_view b = problem_.trans_b == Transpose::no ? "B as N x K" : "B as K x N";
    Problem changed = problem_;
    changed.trans_b = flipped(problem_.trans_b);
    consider(Kind::transpose, fmt::format("store {}", b), changed);
    changed = problem_;
    changed.trans_a = flipped(problem_.trans_a);
    consider(Kind::transpose, fmt::format("store {}", a), changed);
    changed.trans_b = flipped(problem_.trans_b);
    consider(Kind::transpose, fmt::format("store {} and {}", a, b), changed);
    close_family();
  }

  template <typename Member>
  void set(Member Problem::* member, Member value, Kind kind, std::string change) {
    if (problem_.*member == value) return;
    Problem changed = problem_;
    changed.*member = value;
    consider(kind, std::move(change), changed);
    close_family();
  }

  void change_formats() {
    set(&Problem::b_format, MatrixFormat::nz, Kind::nz_weights, "store B as NZ");
    if (problem_.a_type == DType::fp32) {
      set(&Problem::hf32, true, Kind::hf32, "allow HF32, which is less precise");
    }
    const DType narrow = default_output_type(problem_.a_type);
    set(&Problem::out_type, narrow, Kind::narrow_output,
        fmt::format("write the output as {}", name_of(narrow)));
  }

  void enlarge_batch() {
    for (std::int64_t factor = 2; factor <= 8 && !best_; factor *= 2) {
      const Problem changed = with_larger_batch(problem_, factor);
      consider(Kind::batch,
               fmt::format("raise the batch from {} to {}, counting by the item",
                           to_string(problem_.batch()), to_string(changed.batch())),
               changed, static_cast<double>(factor));
    }
    close_family();
  }

  const Problem& problem_;
  const Chip& chip_;
  PlanOptions options_;
  double time_us_ = 0;
  std::optional<Advice> best_;  // Of the family that is being tried.
  std::vector<Advice> advice_;
};

}  // namespace

std::string to_string(const Advice& advice) {
  return fmt::format("{} ({:.2f}x)", advice.change, advice.speedup);
}

std::vector<Advice> advise(const Problem& problem, const Chip& chip, const PlanOptions& options) {
  return Adviser(problem, chip, options).run();
}

}  // namespace tilewright
