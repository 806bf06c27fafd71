// Fixtures that compare results, for equality, with Netlib's in double precision.
#pragma once

#include "aclblas/calls.h"
#include "aclblas/conformance/precision.h"
#include "aclblas/conformance/reference.h"

namespace tilewright::conformance {

inline testing::AssertionResult is_result_of(const Trial& before, const Trial& after) {
  Finding finding = judge_exact(output_of(after), rounded_result(before));
  if (!after.c.sentinels_intact()) finding = "padding of C was changed";
  if (!finding) return testing::AssertionSuccess();
  return testing::AssertionFailure() << describe(before.test) << ": " << *finding;
}

class Gemm : public testing::Test, protected Session {
 protected:
  testing::AssertionResult is_exact(const Trial& before) const {
    Trial after = before;
    if (after.run(handle) != ACLBLAS_STATUS_SUCCESS) {
      return testing::AssertionFailure() << aclGetRecentErrMsg();
    }
    return is_result_of(before, after);
  }
  testing::AssertionResult is_exact(const TestCase& test) const { return is_exact(Trial(test)); }
};

// Runs each test on every instruction set of the CPU, or once on another device.
class OnEveryInstructionSet : public Gemm, public testing::WithParamInterface<std::string_view> {
 public:
  static std::vector<std::string_view> choices() {
    return on_cpu() ? instruction_sets() : std::vector{default_device().name()};
  }
  static std::string name(const testing::TestParamInfo<std::string_view>& choice) {
    return std::string(choice.param);
  }

 protected:
  void SetUp() override {
    if (on_cpu()) use_instruction_set(GetParam());
  }
  void TearDown() override { use_instruction_set(""); }
};

}  // namespace tilewright::conformance
