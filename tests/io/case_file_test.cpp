#include "io/case_file.h"

#include <gmock/gmock.h>

#include <random>

#include "io/scratch.h"

namespace tilewright {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::ThrowsMessage;

// A 4 x 5 x 6 case, but for the given cells.
Case case_with(Flags cells) {
  for (const auto& side : Flags{{"m", "4"}, {"n", "5"}, {"k", "6"}}) {
    if (std::ranges::count(cells, side.first, &Flags::value_type::first) == 0)
      cells.push_back(side);
  }
  const auto table = table_of_flags(cells);
  const CaseReader reader(*table);
  Row row;
  table->next(row);
  return reader.read(row);
}

Case first_case_of(std::string_view text) {
  const Scratch scratch;
  const auto table = open_case_file({scratch.write("c.csv", text)});
  const CaseReader reader(*table);
  Row row;
  table->next(row);
  return reader.read(row);
}

TEST(CaseFile, ColumnsGoByTheirOtherNames) {
  const Case expected =
      first_case_of("case_id,batch,m,n,k,dtype,trans_a,trans_b,bias,hf32\nx,8,4,5,6,fp32,1,1,1,1");
  for (const std::string header :
       {"用例,批次,M,N,K,数据类型,adj_x1,adj_x2,has_bias,enable_hf32",
        "Case Name,B,M,N,K,Data Type,transposeA,transposeB,bias,hf32",
        "case_id,batchCount,m,n,k,dtype,transpose_x1,transpose_x2,bias,hf32"}) {
    EXPECT_EQ(first_case_of(header + "\nx,8,4,5,6,fp32,1,1,1,1"), expected) << header;
  }
}

TEST(CaseFile, AnotherNameNeverOverridesAColumnOrMistakesAnOperand) {
  EXPECT_EQ(first_case_of("batch_size,batch,m,n,k\n2,3,4,5,6").problem.batch(), 3);
  EXPECT_EQ(first_case_of("B,batch_a,m,n,k\n2,3,4,5,6").problem.batch_b, 1);
  EXPECT_EQ(first_case_of("A,B,m,n,k\n4x6,6x5,4,5,6").problem.batch(), 1);
}

TEST(CaseFile, ACommaMarksThousandsWhereItAlsoPartsCells) {
  EXPECT_EQ(first_case_of("m,n,k\n1,\"32,000\",1").problem.n, 32000);
  EXPECT_THAT([] { first_case_of("m;n;k\n1;32,000;1"); },
              ThrowsMessage<Error>(HasSubstr("could mean 32 or 32000")));
}

TEST(CaseFile, ARowWithoutSizesIsRefusedWithAWayOut) {
  EXPECT_THAT([] { first_case_of("case_id,m,n,k\nPrefill,,,"); },
              ThrowsMessage<Error>(AllOf(HasSubstr("line 2"), HasSubstr("start it with #"))));
}

TEST(CaseFile, EmptyCellsTakeTheDefaults) {
  const Case expected{.id = "1", .problem = {.m = 4, .n = 5, .k = 6}};
  EXPECT_EQ(case_with({}), expected);
  EXPECT_EQ(case_with({{"dtype", ""}, {"batch", " "}, {"alpha", ""}, {"op", ""}}), expected);
}

TEST(CaseFile, SizesAsSpreadsheetsWriteThem) {
  for (const char* text : {"4096", "+4096", "04096", "4096.0", "4096,00", "4096.000", "4.096e3",
                           "4,096E+03", "4,096", "4 096", "4\u202F096", "４０９６"}) {
    EXPECT_EQ(case_with({{"m", text}}).problem.m, 4096) << text;
  }
  EXPECT_EQ(case_with({{"k", "2,147,483,647"}}).problem.k, kMaxSide);
}

TEST(CaseFile, BatchesBroadcast) {
  for (const char* text :
       {"2x3x1", "2X3X1", "2 x 3 x 1", "2*3*1", "2×3×1", "1x2x3x1", "[2, 3, 1]", "(2,3,1)"}) {
    EXPECT_EQ(case_with({{"batch_a", text}, {"batch_b", "4"}}).problem.batch(),
              BatchAxes({2, 3, 4}));
  }
  const Problem problem = case_with({{"batch", "8.0"}, {"batch_b", "1"}}).problem;
  EXPECT_EQ(problem.batch_a, 8);
  EXPECT_EQ(problem.batch_b, 1);
  EXPECT_EQ(case_with({{"batch", "(8,)"}}).problem.batch_a, 8);
}

TEST(CaseFile, Scalars) {
  const std::vector<std::pair<std::string, std::complex<double>>> scalars = {
      {"1.5-2i", {1.5, -2}}, {"(1.5 - 2j)", {1.5, -2}}, {"-i", {0, -1}},
      {"i", {0, 1}},         {"25e-2i", {0, 0.25}},     {"1e+1+1E+1I", {10, 10}},
      {"0,5", 0.5},          {"\u22122", -2},           {"0.1", 0.1F}};
  for (const auto& [text, value] : scalars) {
    EXPECT_EQ(case_with({{"dtype", "complex64"}, {"alpha", text}}).alpha, value) << text;
  }
  EXPECT_EQ(case_with({{"dtype", "int8"}, {"beta", "2147483647"}}).beta, 2147483647.0);
}

TEST(CaseFile, TypesAndFlags) {
  const Problem p = case_with({{"dtype", "Float8_E4M3FN"},
                               {"trans_a", "c"},
                               {"trans_b", "TRUE"},
                               {"bias", "Yes"},
                               {"hf32", "0"},
                               {"b_format", "nz"},
                               {"op", "BatchMatMulV3"}})
                        .problem;
  EXPECT_EQ(p.out_type, DType::fp16);
  EXPECT_EQ(p.bias_type, DType::fp16);
  EXPECT_EQ(p.trans_a, Transpose::conjugate);
  EXPECT_EQ(p.trans_b, Transpose::yes);
  EXPECT_FALSE(p.hf32);
  EXPECT_EQ(p.b_format, MatrixFormat::nz);
}

TEST(CaseFile, LeadingDimensionsAreOfRowsUnlessOnlyColumnsFit) {
  EXPECT_EQ(order_of(case_with({{"lda", "9"}, {"ldb", "9"}, {"ldc", "9"}})), Order::row_major);
  EXPECT_EQ(order_of(case_with({{"lda", "6"}, {"ldb", "5"}, {"ldc", "5"}})), Order::row_major);
  EXPECT_EQ(order_of(case_with({{"lda", "4"}, {"ldb", "6"}, {"ldc", "4"}})), Order::column_major);
}

// The last cell is the one at fault.
TEST(CaseFile, ABadValueIsNamedWithItsColumnAndItsCause) {
  const std::vector<std::pair<Flags, std::string>> faults = {
      {{{"m", ""}}, "m is required"},
      {{{"m", "12.5"}}, "whole number"},
      {{{"m", "1.024"}}, "thousands"},
      {{{"m", "2.000"}}, "could mean 2 or 2000"},
      {{{"m", "4k"}}, "whole number"},
      {{{"m", "0x10"}}, "whole number"},
      {{{"m", "nan"}}, "whole number"},
      {{{"n", "-1"}}, "from 0 to"},
      {{{"k", "2147483648"}}, "2147483647"},
      {{{"k", "99999999999999999999"}}, "limit"},
      {{{"batch", "2x"}}, "2x3x1"},
      {{{"batch", "2,128"}}, "2x3x1"},
      {{{"batch", "(8)"}}, "2x3x1"},
      {{{"batch", "[]"}}, "2x3x1"},
      {{{"batch", "1x2x3x4x5"}}, "4 axes"},
      {{{"batch", "65536x65536x65536x65536"}}, "2147483647"},
      {{{"batch_a", "2"}, {"batch_b", "3"}}, "do not broadcast"},
      {{{"dtype", "fp64"}}, "one of fp16, bf16"},
      {{{"dtype", "int32"}}, "cannot be multiplied"},
      {{{"dtype", "int8"}, {"out_dtype", "fp16"}}, "cannot give"},
      {{{"bias", "maybe"}}, "yes or no"},
      {{{"trans_a", "2"}}, "N, T or C"},
      {{{"b_format", "ZN"}}, "ND or NZ"},
      {{{"alpha", "1+2i"}}, "must be real"},
      {{{"alpha", "(1.25)"}}, "finite number"},
      {{{"batch", "2 128"}}, "2x3x1"},
      {{{"alpha", "inf"}}, "finite"},
      {{{"alpha", "1e39"}}, "range of fp32"},
      {{{"alpha", "1,500"}}, "thousands or decimals"},
      {{{"dtype", "int8"}, {"beta", "0.5"}}, "whole number"},
      {{{"ldc", "3"}}, "at least 5"},
      {{{"op", "conv2d"}}, "matmul"},
  };
  for (const auto& fault : faults) {
    const auto& [column, value] = fault.first.back();
    const std::string place = std::string(column).append(" \"").append(value).append("\": ");
    EXPECT_THAT([&] { case_with(fault.first); },
                ThrowsMessage<Error>(AllOf(StartsWith(place), HasSubstr(fault.second))));
  }
}

TEST(CaseFile, WarnsOfAColumnThatMayBeMisspelled) {
  const Scratch scratch;
  const auto notes = [&](std::string_view header) {
    const auto table = open_case_file({scratch.write("c.csv", header)});
    return CaseReader(*table).notes(*table);
  };
  EXPECT_THAT(notes("bacth,m,n,k,dtype"),
              ElementsAre(AllOf(HasSubstr("no batch column"), HasSubstr("\"bacth\""))));
  EXPECT_THAT(notes("B,m,n,k,dtype"), ElementsAre(HasSubstr("reading \"B\" as batch")));
  EXPECT_THAT(notes("m,n,k"), IsEmpty());
  EXPECT_THAT(notes("Batch,m,n,k,dtype,remark"), IsEmpty());
}

TEST(CaseFile, RandomCellsAreRefusedOrSurviveARoundTrip) {
  constexpr auto kPieces = std::to_array<std::string_view>(
      {"0", "1", "2", "7", "000", "4294967296", "x", ".",  ",",  " ", "e",
       "-", "+", "i", "(", ")",   "T",          "=", "\"", "\n", "注"});
  std::mt19937 random(1);
  std::vector<Case> accepted;
  for (int round = 0; round < 6000; ++round) {
    std::string text;
    for (auto left = 1 + random() % 5; left > 0; --left) text += kPieces[random() % kPieces.size()];
    const std::string column(case_columns()[random() % case_columns().size()].name);
    try {
      accepted.push_back(case_with({{column, text}, {"dtype", round % 2 == 0 ? "c64" : "int8"}}));
      validate(accepted.back().problem);
    } catch (const RowError& error) {
      EXPECT_THAT(error.what(), StartsWith(column));
    } catch (const Error&) {
      EXPECT_EQ(column, "dtype");  // Which is then there twice.
    }
  }
  ASSERT_GT(accepted.size(), 500U);

  for (const Format format : {Format::csv, Format::json}) {
    const Scratch scratch;
    OutputFile file(scratch.path("cases"));
    std::vector<Heading> headings = {{"case_id"}};
    append_case_headings(headings);
    Sheet sheet(file, format, headings);
    std::string out;
    for (const Case& c : accepted) {
      Record record(sheet, out);
      record.text(c.id);
      append_case(record, c);
    }
    sheet.write(out);
    sheet.finish();
    file.commit();

    const auto table = open_case_file({scratch.path("cases")});
    const CaseReader reader(*table);
    std::vector<Case> read_back;
    for (Row row; table->next(row);) read_back.push_back(reader.read(row));
    EXPECT_TRUE(read_back == accepted);
  }
}

}  // namespace
}  // namespace tilewright
