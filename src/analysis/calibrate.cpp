#include "analysis/calibrate.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <random>

#include "analysis/fitted_roofline.h"
#include "analysis/quantile.h"
#include "core/fail.h"
#include "core/thread_pool.h"

namespace tilewright {
namespace {

constexpr std::size_t kFolds = 5;

std::vector<ChipParameter> all_but(const std::vector<std::string>& held) {
  std::vector<ChipParameter> free(chip_parameters().begin(), chip_parameters().end());
  std::vector<std::string_view> keys(free.size());
  std::ranges::transform(free, keys.begin(), &ChipParameter::key);
  for (const std::string& key : held) {
    if (!std::ranges::contains(keys, key)) {
      fail(ErrorCode::invalid_argument, "cannot hold {}: the fitted parameters are {}", key,
           fmt::join(keys, ", "));
    }
    std::erase_if(free, [&](const ChipParameter& parameter) { return parameter.key == key; });
  }
  return free;
}

// A stray row is a slip in the file. More of them mean that the chip or the unit is wrong.
void drop_impossible(std::vector<Measurement>& measurements, const Chip& chip,
                     std::vector<std::string>& notes) {
  constexpr std::size_t kRowsPerSlip = 20, kMostNamed = 5;
  const std::size_t rows = measurements.size();
  std::vector<std::string> named;
  const std::size_t dropped = std::erase_if(measurements, [&](const Measurement& each) {
    const std::string why = impossibility(each, chip);
    if (!why.empty() && named.size() < kMostNamed) named.push_back(why);
    return !why.empty();
  });
  if (dropped == 0) return;
  const std::string finding = fmt::format("{} of {} rows {} faster than physics allows", dropped,
                                          rows, dropped == 1 ? "is" : "are");
  if (dropped * kRowsPerSlip > rows) {
    fail(ErrorCode::invalid_argument,
         "{}; check --chip, the types, and that the times are in microseconds:\n  {}", finding,
         fmt::join(named, "\n  "));
  }
  notes.push_back(fmt::format("{}, and left out:\n  {}", finding, fmt::join(named, "\n  ")));
}

void take_sample(std::vector<Measurement>& measurements, std::vector<std::string>& notes) {
  if (measurements.size() <= kMostRows) return;
  notes.push_back(
      fmt::format("using a sample of {} of the {} rows", kMostRows, measurements.size()));
  std::vector<Measurement> sample;
  std::ranges::sample(measurements, std::back_inserter(sample), kMostRows, std::mt19937_64());
  measurements = std::move(sample);
}

// Numbers the shapes from the smallest to the largest, so that dealing them in turn gives each fold
// some of every size. Returns the number of each row's.
std::vector<std::size_t> number_shapes(const std::vector<Measurement>& measurements) {
  const auto shape_of = [](const Measurement& each) {
    const Problem& p = each.c.problem;
    return std::tuple(p.flops(), p.batch().count(), p.m, p.n, p.k);
  };
  std::map<decltype(shape_of(measurements[0])), std::size_t> numbers;
  for (const Measurement& each : measurements) numbers[shape_of(each)];
  for (std::size_t next = 0; auto& [shape, number] : numbers) number = next++;
  std::vector<std::size_t> of_rows(measurements.size());
  std::ranges::transform(measurements, of_rows.begin(),
                         [&](const Measurement& each) { return numbers[shape_of(each)]; });
  return of_rows;
}

template <typename ErrorOf>
Chip::Uncertainty spread_of(const std::vector<HeldOut>& rows, ErrorOf error_of) {
  std::vector<double> sizes(rows.size());
  std::ranges::transform(rows, sizes.begin(),
                         [&](const HeldOut& row) { return std::abs(std::invoke(error_of, row)); });
  return {quantile(sizes, 0.5), quantile(sizes, 0.9)};
}

// Host time is easy to predict, and would flatter the model to whoever wants the device's.
Chip::Uncertainty device_uncertainty(const Calibration& calibration) {
  const Chip& chip = calibration.chip;
  const Chip::Uncertainty spread = spread_of(calibration.rows, [&](const HeldOut& row) {
    const double measured = row.measurement.time_us;
    const double on_device = std::max(measured - chip.conditions.host_us, chip.launch_us);
    return std::min(std::abs(row.predicted_us - measured) / on_device, 100.0);
  });
  return {std::ceil(spread.median * 1000) / 1000, std::ceil(spread.p90 * 1000) / 1000};
}

}  // namespace

Calibration calibrate(std::vector<Measurement> measurements, const Chip& start,
                      const std::vector<std::string>& held) {
  Calibration result{.fitted = all_but(held), .folds = kFolds};
  drop_impossible(measurements, start, result.notes);
  take_sample(measurements, result.notes);
  const std::vector<std::size_t> shapes = number_shapes(measurements);
  result.shapes = shapes.empty() ? 0 : std::ranges::max(shapes) + 1;
  if (result.shapes < kLeastShapes) {
    fail(ErrorCode::invalid_argument,
         "too few rows to calibrate: at least {} different shapes are needed, and the file has {}; "
         "time small, memory-bound and large products, 30 or more if you can",
         kLeastShapes, result.shapes);
  }

  result.rows.resize(measurements.size());
  const Chip rated = at_ratings(start, result.fitted);
  // The last task holds no shape out, and gives the result.
  parallel_for(kFolds + 1, thread_count(), [&](std::size_t fold, int) {
    std::vector<Measurement> seen;
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      if (shapes[i] % kFolds != fold) seen.push_back(measurements[i]);
    }
    if (fold == kFolds) {
      result.chip = fit_chip(seen, start, result.fitted);
      return;
    }
    const Chip chip = fit_chip(seen, rated, result.fitted);
    const FittedRoofline roofline = fit_roofline(seen, start);
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      if (shapes[i] % kFolds != fold) continue;
      const Problem& problem = measurements[i].c.problem;
      result.rows[i] = {measurements[i], best_time_us(problem, chip),
                        roofline.time_us(problem, start)};
    }
  });
  result.error = spread_of(result.rows, &HeldOut::error);
  result.roofline_error = spread_of(result.rows, &HeldOut::roofline_error);
  result.chip.uncertainty = device_uncertainty(result);
  return result;
}

}  // namespace tilewright
