#include "io/html/roofline.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <vector>

#include "io/html/markup.h"
#include "plan/traffic.h"

namespace tilewright::html {
namespace {

constexpr double kLeft = 54, kRight = 8, kTop = 8, kBottom = 36;
constexpr double kNamesWidth = 150, kNameHeight = 12;

// The values from `least` to `most`, laid out from one coordinate to another.
struct LogAxis {
  double least, most;
  double from, to;

  double at(double value) const {
    return std::lerp(from, to, std::log(value / least) / std::log(most / least));
  }

  // At most about seven powers of ten.
  std::vector<double> ticks() const {
    const auto first = static_cast<int>(std::ceil(std::log10(least)));
    const auto last = static_cast<int>(std::floor(std::log10(most)));
    std::vector<double> values;
    for (int power = first; power <= last; power += (last - first) / 7 + 1) {
      values.push_back(std::pow(10.0, power));
    }
    return values;
  }
};

struct Axes {
  LogAxis x, y;
};

// The ceilings, each with the types that it is for.
using Roofs = std::map<double, std::set<std::string_view>>;

Axes axes_for(const Chip& chip, std::span<const RooflinePoint> points, const Roofs& roofs,
              PlotSize size) {
  const auto [left, right] = std::ranges::minmax(points, {}, &RooflinePoint::flops_per_byte);
  const auto [low, high] = std::ranges::minmax(points, {}, &RooflinePoint::tflops);
  const double least_peak = roofs.begin()->first, most_peak = roofs.rbegin()->first;
  // Every ridge is in view, with room for the ceilings' names and for two ticks on each axis.
  const double least_x = std::min(left.flops_per_byte / 2, least_peak / chip.hbm_tb_per_s / 30);
  const double most_x = std::max(right.flops_per_byte * 3, most_peak / chip.hbm_tb_per_s * 10);
  return {{least_x, most_x, kLeft, size.width - (roofs.size() == 1 ? kRight : kNamesWidth)},
          {std::min(low.tflops / 2, least_peak / 50), std::max(high.tflops, most_peak) * 2.5,
           size.height - kBottom, kTop}};
}

void put_grid(std::string& out, const Axes& axes) {
  const auto& [x, y] = axes;
  for (const double tick : x.ticks()) {
    put(out,
        "<path class='tw-grid' d='M{0:.1f} {1}V{2}'/>"
        "<text x='{0:.1f}' y='{3}' text-anchor='middle'>{4:g}</text>",
        x.at(tick), y.from, y.to, y.from + 14, tick);
  }
  for (const double tick : y.ticks()) {
    put(out,
        "<path class='tw-grid' d='M{} {:.1f}H{}'/>"
        "<text x='{}' y='{:.1f}' text-anchor='end'>{:g}</text>",
        x.from, y.at(tick), x.to, x.from - 6, y.at(tick) + 3, tick);
  }
  put(out, "<text x='{}' y='{}' text-anchor='middle'>operations per byte</text>",
      (x.from + x.to) / 2, y.from + 31);
  put(out,
      "<text transform='translate(9 {})rotate(-90)' text-anchor='middle'>predicted TFLOP/s</text>",
      (y.from + y.to) / 2);
}

void put_roofs(std::string& out, const Axes& axes, const Roofs& roofs, double hbm_tb_per_s) {
  const auto& [x, y] = axes;
  const double start = std::max(x.least, y.least / hbm_tb_per_s);
  const double start_x = x.at(start), start_y = y.at(start * hbm_tb_per_s);
  const double top = roofs.rbegin()->first;
  const double ridge_x = x.at(top / hbm_tb_per_s);
  put(out, "<path class='tw-under' d='M{:.1f} {}V{:.1f}L{:.1f} {:.1f}H{}V{}Z'/>", start_x, y.from,
      start_y, ridge_x, y.at(top), x.to, y.from);
  put(out, "<path class='tw-roof' d='M{:.1f} {:.1f}L{:.1f} {:.1f}'/>", start_x, start_y, ridge_x,
      y.at(top));
  put(out, "<text x='{:.1f}' y='{:.1f}' text-anchor='end'>HBM {:.3g} TB/s</text>",
      std::max((start_x + ridge_x) / 2 - 8, x.from + 72), (start_y + y.at(top)) / 2 - 14,
      hbm_tb_per_s);
  // A lone ceiling's name stands on it. Several may be close, so theirs stack up in the margin.
  const bool is_lone = roofs.size() == 1;
  double name_y = y.from;
  for (const auto& [peak, types] : roofs) {
    name_y = std::min(y.at(peak) + (is_lone ? -8 : 4), name_y - kNameHeight);
    put(out,
        "<path class='tw-roof' d='M{:.1f} {:.1f}H{}'/>"
        "<text x='{}' y='{:.1f}' text-anchor='{}'>{}: {:.0f}</text>",
        x.at(peak / hbm_tb_per_s), y.at(peak), x.to, x.to + (is_lone ? -3 : 6), name_y,
        is_lone ? "end" : "start", fmt::join(types, ", "), peak);
  }
}

void put_points(std::string& out, const Axes& axes, std::span<const RooflinePoint> points) {
  const double radius = points.size() > 200 ? 2.5 : 5;
  for (const RooflinePoint& point : points) {
    if (point.row > 0) put(out, "<a href='#row{}'>", point.row);
    put(out,
        "<circle class='tw-{}' cx='{:.1f}' cy='{:.1f}' r='{}'>"
        "<title>{}: {:.4g} TFLOP/s at {:.4g} operations per byte</title></circle>",
        point.bound, axes.x.at(point.flops_per_byte), axes.y.at(point.tflops), radius,
        escaped(point.label), point.tflops, point.flops_per_byte);
    if (point.row > 0) out += "</a>";
  }
}

std::string legend(std::span<const RooflinePoint> points) {
  std::set<std::string_view> bounds;
  for (const RooflinePoint& point : points) bounds.insert(point.bound);
  std::string out = "<div class='tw-legend'>Bound by";
  for (const std::string_view bound : bounds) {
    put(out, "<span><i class='tw-{}'></i>{}</span>", bound,
        bound == "route" ? "several launches" : bound);
  }
  return out + "</div>";
}

std::optional<RooflinePoint> point_of(const Problem& problem, const Chip& chip, double time_us) {
  if (problem.flops() == 0 || time_us <= 0) return std::nullopt;
  const DType type = problem.a_type == DType::complex64 ? DType::fp32 : problem.a_type;
  return RooflinePoint{.flops_per_byte = problem.flops() / TensorBytes(problem).compulsory(chip),
                       .tflops = problem.flops() / time_us / 1e6,
                       .peak_tflops = chip.peak_tflops(type, problem.hf32),
                       .arithmetic = problem.hf32 && type == DType::fp32 ? "hf32" : name_of(type)};
}

}  // namespace

std::optional<RooflinePoint> roofline_point(const Report& report) {
  if (!report.estimate) return std::nullopt;
  auto point = point_of(report.plan.problem, report.plan.chip, report.estimate->time_us);
  if (!point) return point;
  point->bound = name_of(report.estimate->bound);
  point->label = name_of(report.plan.strategy);
  return point;
}

std::optional<RooflinePoint> roofline_point(const RoutePlan& plan) {
  auto point = point_of(plan.problem, plan.chip, plan.time_us);
  if (!point || plan.route == Route::scale) return std::nullopt;
  if (plan.arithmetic == Arithmetic::bf16_split) {
    point->peak_tflops = plan.chip.peak_tflops(DType::bf16) / kSplitTerms;
    point->arithmetic = kSplitName;
  }
  point->bound = "route";
  point->label = name_of(plan);
  return point->peak_tflops > 0 ? point : std::nullopt;
}

std::string roofline_plot(const Chip& chip, std::span<const RooflinePoint> points, PlotSize size) {
  Roofs roofs;
  for (const RooflinePoint& point : points) roofs[point.peak_tflops].insert(point.arithmetic);
  const Axes axes = axes_for(chip, points, roofs, size);
  std::string out = fmt::format(
      "<svg class='tw-roofline' viewBox='0 0 {} {}' role='img' aria-label='Roofline plot'>",
      size.width, size.height);
  put_grid(out, axes);
  put_roofs(out, axes, roofs, chip.hbm_tb_per_s);
  put_points(out, axes, points);
  return out + "</svg>" + (points.size() > 1 ? legend(points) : "");
}

}  // namespace tilewright::html
