// ArgMaxGrad through the program: as flags, in files of its own, and in files with products.
#include "cli/shell.h"

namespace tilewright {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kMixed =
    "case_id,op,m,n,k,batch,shape,dim,dtype\n"
    "product,,32,48,16,2,,,fp16\n"
    "#2,ArgMaxGrad,,,,,\"[2, 128, 129]\",-2,float32\n"
    "last,arg_max_grad,,,,,3x1x2x5x10x8,5,int8\n"
    "empty,arg_max_grad,,,,,4x0,1,\n";

TEST_F(Cli, ArgMaxGradsExamplesReachEveryRowMode) {
  const std::string plan = fmt::format("tilewright plan '{}/arg_max_grad.csv'", EXAMPLES);
  ASSERT_EQ(shell(plan + " --format csv"), 0) << err();
  EXPECT_EQ(err(), "");
  EXPECT_THAT(column("row_mode"), ElementsAre("last_axis", "direct", "fill", "pad", "stream"));
  EXPECT_THAT(column("violations"), Each(""));
  ASSERT_EQ(shell(plan), 0);
  EXPECT_THAT(out(),
              AllOf(HasSubstr("chunk_elements"), HasSubstr("2x128x129"), Not(HasSubstr("batch"))));
}

TEST_F(Cli, ArgMaxGradIsExplainedFromFlags) {
  const std::string explain =
      "tilewright explain --op arg_max_grad --shape 2x128x129 --dim -2 --dtype fp32";
  ASSERT_EQ(shell(explain), 0) << err();
  EXPECT_THAT(out(),
              AllOf(HasSubstr("outer 2, depth 128, inner 129"), HasSubstr("Row mode:    pad"),
                    HasSubstr("\nlost "), HasSubstr("\npositions ")));
  ASSERT_EQ(shell(explain + " --format json"), 0);
  EXPECT_EQ(column("verdict").at(0), "chosen");
}

TEST_F(Cli, ArgMaxGradRunsAmongProducts) {
  write("mixed.csv", kMixed);
  for (const std::string device : {"cpu", "sim"}) {
    ASSERT_EQ(shell("tilewright run mixed.csv --format csv --device " + device), 0) << err();
    EXPECT_THAT(column("case_id"), ElementsAre("product", "#2", "last", "empty"));
    EXPECT_THAT(column("shape"), ElementsAre("", "2x128x129", "3x1x2x5x10x8", "4x0"));
    EXPECT_THAT(column("ok"), Each("true"));
  }
  for (const std::string command : {"plan", "explain", "run"}) {
    for (const std::string format : {"table", "html"}) {
      ASSERT_EQ(shell(fmt::format("tilewright {} mixed.csv --format {}", command, format)), 0)
          << err();
      EXPECT_THAT(out(), AllOf(HasSubstr("product"), HasSubstr("#2"), HasSubstr("129")));
    }
  }
}

TEST_F(Cli, ArgMaxGradPlansReadBackAsTheyWereWritten) {
  write("mixed.csv", kMixed);
  ASSERT_EQ(shell("tilewright plan mixed.csv --format csv"), 0) << err();
  const auto times = column("time_us");
  for (const std::string plans : {"plans.csv", "plans.json"}) {
    ASSERT_EQ(shell("tilewright plan mixed.csv -o " + plans), 0) << err();
    ASSERT_EQ(shell("tilewright check --cases mixed.csv --format csv " + plans), 0) << err();
    EXPECT_EQ(column("time_us"), times);
    ASSERT_EQ(shell("tilewright run --device sim --format csv --plans " + plans), 0) << err();
    EXPECT_THAT(column("ok"), ElementsAre("true", "true", "true", "true"));
  }
}

TEST_F(Cli, AnEditedArgMaxGradPlanTakesEffect) {
  write("plans.csv",
        "op,shape,dim,dtype,row_mode,used_core_num,core_elements,buffer_depth,chunk_elements\n"
        "arg_max_grad,2x128x129,1,fp32,stream,3,11008,2,1024\n"
        "arg_max_grad,2x128x129,1,fp32,pad,3,11008,2,65536\n"
        "arg_max_grad,2x128x129,1,fp32,direct,2,11008,2,1024\n");
  EXPECT_EQ(shell("tilewright check plans.csv"), 1) << err();
  EXPECT_THAT(out(), AllOf(HasSubstr("UB needs"), HasSubstr("y is not covered"),
                           HasSubstr("direct needs rows"), HasSubstr("2 with violations")));
  EXPECT_EQ(shell("tilewright run --device sim --plans plans.csv --format csv"), 1) << err();
  EXPECT_THAT(column("strategy"), ElementsAre("stream", "pad", "direct"));
  EXPECT_THAT(column("ok"), ElementsAre("true", "false", "false"));
  EXPECT_THAT(column("time_us"), ElementsAre(Not(""), "", ""));
}

TEST_F(Cli, ABadArgMaxGradCaseNamesItsCell) {
  for (const auto& [flags, message] : std::initializer_list<std::array<const char*, 2>>{
           {"--op arg_max_grad --dim 0", "needs a shape"},
           {"--op arg_max_grad --shape 2x3", "needs dim"},
           {"--op arg_max_grad --shape 2x3 --dim 2", "--dim \"2\": the dimension is 2"},
           {"--op arg_max_grad --shape 2x-3 --dim 0", "negative extent"},
           {"--op arg_max_grad --shape 1x1x1x1x1x1x1 --dim 0", "the limit is 6 axes"},
           {"--op arg_max_grad --shape 2x3 --dim 0 --dtype complex64", "--dtype \"complex64\""},
           {"--op arg_max_grad --shape 1000000x1000000x1000 --dim 0", "GiB"},
           {"--shape 2x3 --dim 0", "is for the op arg_max_grad"}}) {
    EXPECT_EQ(shell(fmt::format("tilewright run {}", flags)), 2) << flags;
    EXPECT_THAT(err(), HasSubstr(message));
  }
}

}  // namespace
}  // namespace tilewright
