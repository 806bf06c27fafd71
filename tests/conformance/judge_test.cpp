// The conformance tool itself: that it reads lists as their format says, and fails what is wrong.

#include "aclblas/conformance/judge.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <fstream>
#include <map>
#include <random>

#include "aclblas/conformance/test_list.h"
#include "aclblas/exactness.h"
#include "tilewright/error.h"

namespace tilewright::conformance {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;
using testing::ThrowsMessage;

TestList list_of(const std::string& text, std::optional<Entry> entry = std::nullopt) {
  const std::string path = fmt::format("{}list-{}.csv", testing::TempDir(), getpid());
  std::ofstream(path) << text;
  const std::shared_ptr<void> remover(nullptr, [&](void*) { std::remove(path.c_str()); });
  return read_test_list({path}, entry);
}

std::vector<float> values_of(std::string_view fill, int count, std::uint32_t seed = 1) {
  std::vector<float> values(count);
  parse_fill(fill).value_or(constant(NAN)).generate(seed, values);
  return values;
}

TEST(Fill, FollowsTheFormat) {
  EXPECT_THAT(values_of("VALUE_NORM_N2.5EN1", 2), ElementsAre(-0.25, -0.25));
  EXPECT_THAT(values_of("VALUE_1E6", 1), ElementsAre(1e6));
  EXPECT_THAT(values_of("VALUE_NORM_NINF", 1), ElementsAre(-INFINITY));
  EXPECT_THAT(values_of("INDEX_N3", 3), ElementsAre(-3, -4, -5));
  EXPECT_THAT(values_of("RANDOM_ALTER", 3), ElementsAre(1, -2, 3));
  EXPECT_THAT(values_of("RANDOM_EXTREME", 8),
              ElementsAre(1, 0, -1, FLT_MAX, FLT_MIN, -FLT_MAX, FLT_TRUE_MIN, 1));
  std::mt19937 engine(42);
  EXPECT_THAT(values_of("RANDOM_NORM_2_5", 1, 0),
              ElementsAre(std::uniform_real_distribution<float>(-2, 5)(engine)));
  EXPECT_EQ(values_of("RANDOM", 9), values_of("RANDOM_NORM_1_1", 9));
  for (const char* bad :
       {"NULLPTR", "RANDOM_UPPER", "RANDOM_1_2_3", "RANDOM_N1", "RANDOM_INF", "VALUE_1x"}) {
    EXPECT_FALSE(parse_fill(bad)) << bad;
  }
}

TEST(TestList, FollowsTheFormat) {
  const TestList list = list_of(
      "k,n,m,case_name,description,transA,transB,alpha,lda,barray_null,expect_result,mere_"
      "threshold\r\n"
      "# a comment\r\n\r\n"
      "3, 2 ,-1,first,\"handle_null, and "
      "more\",ACLBLAS_OP_T,H,1.5;-2,9,true,ACLBLAS_STATUS_INVALID_VALUE,1\r\n"
      "1,1,1,short\r\n"
      "#1,1,1,off,,,,,,,,\r\n"
      ",,,second,,INVALID,112,,,,,\r\n");
  EXPECT_THAT(list.skipped_lines, ElementsAre(5));
  ASSERT_EQ(list.cases.size(), 2);
  const TestCase &first = list.cases[0], &second = list.cases[1];
  EXPECT_EQ(describe(first), "CgemmBatched of fp16 TC -1x2x3 batch 1");
  EXPECT_EQ(first.alpha, std::complex(1.5, -2.0));
  EXPECT_EQ(first.a.ld, 9);
  EXPECT_TRUE(first.null_handle && first.b.null && !first.a.null);
  EXPECT_EQ(first.expected, ACLBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(std::tuple(second.name, second.transa, second.transb, second.m, second.alpha,
                       second.expected),
            std::tuple("second", 255, ACLBLAS_OP_T, 0, 1.0, ACLBLAS_STATUS_SUCCESS));
}

TEST(TestList, FindsTheEntry) {
  EXPECT_EQ(list_of("m,n,k,alpha\n1,1,1,2\n").cases[0].entry, Entry::sgemm_batched);
  EXPECT_EQ(list_of("m,n,k,Atype\n1,1,1,\n").cases[0].entry, Entry::gemm_batched_ex);
  EXPECT_EQ(list_of("m,n,k\n1,1,1\n", Entry::cgemm).cases[0].entry, Entry::cgemm);
  EXPECT_EQ(list_of("m,n,k,entry\n1,1,1,aclblasGemmEx\n", Entry::cgemm).cases[0].entry,
            Entry::gemm_ex);
}

TEST(TestList, NamesTheCellThatMakesNoSense) {
  for (const auto& [column, cell] : std::map<std::string, std::string>{{"lda", "1.5"},
                                                                       {"batchCount", "4294967296"},
                                                                       {"beta", "1;2;3"},
                                                                       {"transA", "X"},
                                                                       {"a_fill", "RANDOM_BANDED"},
                                                                       {"expect_result", "FINE"},
                                                                       {"alpha_null", "maybe"}}) {
    const std::string text = fmt::format("m,n,k,{}\n1,1,1,{}\n", column, cell);
    EXPECT_THAT([&] { list_of(text); },
                ThrowsMessage<Error>(HasSubstr("line 2, column " + column)));
  }
}

TEST(TestList, AnyDamageGivesAnErrorOrCasesThatCanBeJudged) {
  const std::string clean =
      "entry,transA,m,n,k,alpha,lda,strideC,batchCount,a_fill,Atype,computeType\n"
      "GemmStridedBatchedEx,T,3,2,4,1.5;2,5,-9,2,RANDOM_INT_1E1_2,FP16,COMPUTE_32F\n"
      "CgemmBatched,N,3,2,4,0;1,5,9,2,RANDOM_GAUSS_3,,\n";
  const std::vector<std::string> pieces = {"",
                                           "-",
                                           "0",
                                           "9",
                                           ",",
                                           ";",
                                           "_",
                                           "N",
                                           "\"",
                                           "\n",
                                           "inf",
                                           "2147483647",
                                           "9223372036854775807"};
  const Session session;
  std::minstd_rand random(1);
  int judged = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string text = clean;
    for (int edit = 0; edit <= round % 2; ++edit) {
      const std::size_t at = random() % text.size(), length = random() % 2;
      text.replace(at, length, pieces[random() % pieces.size()]);
    }
    try {
      for (const TestCase& test : list_of(text).cases) {
        if (test.layout_a().extent() > 1000 || test.layout_c().extent() > 1000 ||
            test.products() > 1000)
          continue;
        if (!judge(test, session.handle)) ++judged;
      }
    } catch (const Error& error) {
      ASSERT_NE(error.code(), ErrorCode::device_failure) << text << error.what();
    }
  }
  EXPECT_GT(judged, 500);
}

TEST(OwnList, HasTheTenCategoriesAndKeepsWithinTheRulesReach) {
  std::map<std::string, int> counts;
  for (const TestCase& test : read_test_list({LISTS_FOLDER "/cgemm_batched.csv"}).cases) {
    ++counts[test.name.substr(0, test.name.rfind('_'))];
    if (std::isfinite(product_bound(test))) {
      EXPECT_LE(product_bound(test), kMixedToleranceReach) << test.name;
    }
  }
  const std::map<std::string, int> expected = {
      {"TC_L0", 18},  {"TC_SQ", 23},  {"TC_AB", 72},     {"TC_BC", 13},
      {"TC_LD", 12},  {"TC_FL", 6},   {"TC_CV", 72},     {"TC_ED", 29},
      {"TC_EX", 755}, {"TC_PF", 200}, {"NullHandle", 1}, {"KZeroIgnoresNonFiniteAlpha", 1}};
  EXPECT_EQ(counts, expected);
}

TEST(Precision, MixedToleranceHasARatioAndACap) {
  const auto passes = [](double g, std::complex<double> x, int copies) {
    Values output(200, g);
    std::fill_n(output.begin(), copies, x);
    return !judge_mixed_tolerance(output, Values(200, g));
  };
  EXPECT_TRUE(passes(1, 1.00099, 200));
  EXPECT_TRUE(passes(1, 1.009, 2));
  EXPECT_FALSE(passes(1, 1.001, 3));
  EXPECT_FALSE(passes(1, {1, 2e-5}, 3));
  EXPECT_FALSE(passes(1, 1.011, 1));
  EXPECT_TRUE(passes(0x1p20, 0x1p20 + 4, 200));
  EXPECT_FALSE(passes(0x1p20, 0x1p20 + 4.125, 1));
  EXPECT_FALSE(passes(1, NAN, 1));
  EXPECT_FALSE(passes(INFINITY, 1, 1));
  EXPECT_TRUE(passes(NAN, NAN, 200));
}

TEST(Precision, RelativeErrorIsAveragedOverUnequalElementsOnly) {
  const auto passes = [](Values output) {
    output.resize(100, 1);
    return !judge_relative_error(output, Values(100, 1), 0.001, 10);
  };
  EXPECT_TRUE(passes({1.0009}));
  EXPECT_FALSE(passes({1.0011}));
  EXPECT_FALSE(passes({NAN}));
  Values many(50, 1.0001);
  many[0] = 1.009;
  EXPECT_TRUE(passes(many));
  many[0] = 1.011;
  EXPECT_FALSE(passes(many));
}

TEST_F(Gemm, TheJudgeFailsEveryKindOfWrongOutcome) {
  const auto verdict = [&](const TestCase& test, const std::function<void(Trial&)>& spoil) {
    const Trial before(test);
    Trial after = before;
    const aclblasStatus_t status = after.run(handle);
    EXPECT_EQ(judge(before, after, status), std::nullopt) << describe(test);
    spoil(after);
    return judge(before, after, status);
  };
  for (const Variant& variant : kVariants) {
    TestCase test = exact_case(variant, {9, 7, 5, 2});
    test.c.ld = 10;
    const int last = test.products() - 1;
    EXPECT_THAT(verdict(test, [&](Trial& t) { t.c.set(last, 8, 6, 1000); }),
                Optional(HasSubstr("reference")));
    EXPECT_THAT(verdict(test, [&](Trial& t) { t.c.set(last, 9, 0, 0); }),
                Optional(HasSubstr("padding")));
    EXPECT_THAT(verdict(test, [](Trial& t) { t.b.set(0, 0, 0, 16); }),
                Optional(HasSubstr("input")));
  }
  TestCase test = inexact_case({Entry::cgemm_batched}, {7, 3, 2});
  test.alpha = 0;
  EXPECT_THAT(verdict(test, [](Trial& t) { t.c.bytes()[t.c.offset(0)] ^= 1; }),
              Optional(HasSubstr("equal")));
  test.alpha = 1;
  test.a.fill = {Fill::Kind::extreme};
  EXPECT_TRUE(verdict(test, [](Trial& t) { t.c.set(0, 0, 0, INFINITY); }));
  EXPECT_TRUE(verdict(test, [](Trial& t) { t.c.set(0, 2, 0, t.c.get(0, 2, 0) + 0.001); }));
  test.a.fill = constant(NAN);
  EXPECT_TRUE(verdict(test, [](Trial& t) { t.c.set(0, 0, 0, 1); }));
  test.m = -1;
  EXPECT_THAT(judge(test, handle), Optional(HasSubstr("INVALID_VALUE, but SUCCESS was expected")));
}

}  // namespace
}  // namespace tilewright::conformance
