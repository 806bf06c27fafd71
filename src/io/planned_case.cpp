#include "io/planned_case.h"

namespace tilewright {

PlannedCase RowPlanner::plan(const Row& row) const {
  if (arg_max_grads.takes(row)) {
    const ArgMaxGradCase c = arg_max_grads.read(row);
    return reader.on_behalf_of(
        row, [&] { return PlannedArgMaxGrad{c, {make_arg_max_grad_plan(c.problem, chip)}}; });
  }
  const Case c = reader.read(row);
  return reader.on_behalf_of(row, [&]() -> PlannedCase {
    if (auto route = route_of(c, chip, arithmetic)) return RoutedProduct{c, *std::move(route)};
    return PlannedProduct{c, assess(make_plan(c.problem, chip, options))};
  });
}

PlannedCase RowPlanner::explain(const Row& row) const {
  if (arg_max_grads.takes(row)) {
    const ArgMaxGradCase c = arg_max_grads.read(row);
    return reader.on_behalf_of(
        row, [&] { return PlannedArgMaxGrad{c, arg_max_grad_candidates(c.problem, chip)}; });
  }
  const Case c = reader.read(row);
  return reader.on_behalf_of(row, [&]() -> PlannedCase {
    if (const auto routes = explain_route(c, chip, arithmetic)) {
      return RoutedProduct{c, routes->chosen, std::make_shared<RouteExplanation>(*routes)};
    }
    const auto reasons = std::make_shared<Reasons>(reasons_for(c.problem, chip, options));
    return PlannedProduct{c, reasons->chosen, {}, reasons};
  });
}

PlannedCase RowChecker::check(const Row& row) const {
  if (arg_max_grads.takes(row)) {
    const ArgMaxGradCase c = arg_max_grads.read(row);
    return PlannedArgMaxGrad{c, {arg_max_grads.read_plan(row, c.problem, chip)}};
  }
  const Case c = reader.read_case(row);
  if (auto route = reader.read_route(row, c, chip)) return RoutedProduct{c, *std::move(route)};
  PlannedProduct product = {c, assess(reader.read_plan(row, c, chip))};
  if (compares) product.comparison = compare_with_best(product.report);
  return product;
}

bool has_violations(const PlannedCase& planned) {
  if (const auto* product = std::get_if<PlannedProduct>(&planned)) {
    return !product->report.violations.empty();
  }
  const auto* other = std::get_if<PlannedArgMaxGrad>(&planned);
  return other != nullptr && !check(other->plans.front()).empty();
}

void append_planned(const Sheet& sheet, std::string& out, html::Gallery& gallery,
                    std::int64_t number, const PlannedCase& planned) {
  if (const auto* product = std::get_if<PlannedProduct>(&planned)) {
    append_plan(sheet, out, product->c, product->report);
    gallery.add(number, product->c, product->report);
  } else if (const auto* routed = std::get_if<RoutedProduct>(&planned)) {
    append_route(sheet, out, routed->c, routed->plan);
    gallery.add(number, routed->c, routed->plan);
  } else {
    const auto& [c, plans] = std::get<PlannedArgMaxGrad>(planned);
    append_plan(sheet, out, c, plans.front());
    gallery.add(number, c.id, plans.front());
  }
}

void append_comparison(const Sheet& sheet, std::string& out, std::size_t plan_cells,
                       const PlannedCase& planned) {
  // Its writer fills a row to the sheet's width.
  if (std::holds_alternative<PlannedArgMaxGrad>(planned)) return;
  const auto* product = std::get_if<PlannedProduct>(&planned);
  Record rest(sheet, out, plan_cells);
  append_comparison(rest, product != nullptr ? product->comparison : std::nullopt);
}

}  // namespace tilewright
