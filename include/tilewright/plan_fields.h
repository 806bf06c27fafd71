// A plan as a row of named fields: the one table behind CSV, JSON and any other form.
//
// Writing and reading a file only moves cells; what a cell means is known here alone. A parameter
// is read from exactly one field, and the remaining fields are derived, so reading ignores them.
// The case's own columns (case_id, batch, m, n, k, dtype and so on) are not in the table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "tilewright/plan.h"

namespace tilewright {

inline constexpr std::int64_t kPlanVersion = 1;

// CSV keeps the classic column names and keywords. Every other form is English throughout.
enum class Wording : std::uint8_t { classic, english };

// `monostate` is an empty cell. Classic wording has no `bool`: it gives the text True or False.
using FieldValue = std::variant<std::monostate, std::int64_t, double, bool, std::string_view>;

struct PlanField {
  std::string_view column;   // In CSV.
  std::string_view english;  // Elsewhere.

  std::string_view name(Wording wording) const {
    return wording == Wording::classic ? column : english;
  }
};

// In the order of a CSV row, which is: case_id; the first kFieldsBeforeCase fields, being the other
// 35 classic columns and `strategy`; the case's other columns; the remaining fields.
std::span<const PlanField> plan_fields();
inline constexpr std::size_t kFieldsBeforeCase = 36;

// The index of the field with this column name or English name, in any letter case.
std::optional<std::size_t> find_plan_field(std::string_view name);

// Text is static or lies in `report` or `scratch`, so it lasts until one of those changes.
FieldValue field_value(const Report& report, std::size_t field, Wording wording,
                       std::string& scratch);

// A row that is being read, by field index. An absent column or an empty cell gives nullopt, and a
// cell that does not hold the type asked for throws.
class PlanRow {
 public:
  virtual ~PlanRow() = default;

  virtual std::optional<std::int64_t> integer(std::size_t field) const = 0;
  virtual std::optional<bool> flag(std::size_t field) const = 0;
  virtual std::optional<std::string_view> text(std::size_t field) const = 0;

  // Throws an Error that says where the cell is and what it holds, followed by `why`: a phrase such
  // as "must be one of A0, A1b, 方案B". The cell may be empty, or its column absent.
  [[noreturn]] virtual void reject(std::size_t field, std::string_view why) const = 0;
};

// The plan that a row describes, in either wording, with nothing repaired. Where a classic row says
// nothing at all (a folded product's tiling, the vector cores' tile), the planner's choice stands.
// Throws as `make_plan` does for the problem, and through `row` for a cell that cannot be read.
Plan lift_plan(const PlanRow& row, const Problem& problem, const Chip& chip);

}  // namespace tilewright
