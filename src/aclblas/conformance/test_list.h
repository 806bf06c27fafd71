// Test lists in the CSV format of the vendor's batched GEMM tests.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "aclblas/conformance/test_case.h"
#include "io/text_input.h"

namespace tilewright::conformance {

struct TestList {
  std::vector<TestCase> cases;
  // Of rows with fewer cells than the header, which the format says to pass over.
  std::vector<std::int64_t> skipped_lines;
};

// A row's entry is that of its `entry` column, or else `entry`. The vendor's lists name none, so
// it is then GemmBatchedEx if there is an Atype column, CgemmBatched if any scalar is written as
// complex, and otherwise SgemmBatched.
TestList read_test_list(const InputFile& file, std::optional<Entry> entry = std::nullopt);

}  // namespace tilewright::conformance
