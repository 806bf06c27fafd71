#include "io/table.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "io/scratch.h"
#include "tilewright/error.h"

namespace tilewright {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;

// Each row as "id|m|n;", or with `lines` as "id@line;". An error gives its message.
std::string rows_of(std::string_view bytes, const std::string& encoding = "UTF-8",
                    bool lines = false) {
  const Scratch scratch;
  try {
    const auto table = open_table({scratch.write("t.csv", bytes), encoding}, {"m", "n"});
    const Column id = table->column("case_id");
    const Column m = table->column("m");
    const Column n = table->column("n");
    std::string rows;
    for (Row row; table->next(row);) {
      if (row[m] == "bad") row.reject(m, "no good");
      rows += lines ? fmt::format("{}@{};", row[id], row.line())
                    : fmt::format("{}|{}|{};", row[id], row[m], row[n]);
    }
    return rows;
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Table, ReadsFilesAsPeopleSaveThem) {
  for (
      const char* bytes : {
          "case_id,m,n\n注意,1,2\nb,3,\n",
          "\uFEFFcase_id,m,n\r\n注意,1,2\r\nb,3,",
          "case_id,m,n\r注意,1,2\rb,3\r",
          "sep=;\ncase_id;m;n\n注意;1;2\nb;3;\n",
          "x\tcase_id\tm\tn\n\t注意\t1\t2\n\tb\t3\t\n",
          " Case ID , M,N\u00A0\n\u3000注意 , 1 ,\" 2\"\n\"b\",3, \n",
          "[draft] \"Shapes, m by n\n\ncase_id,m,n\n,,\n注意,1,2\n  \n|\n--,--,--\nb,3,\n\n",
          "n,other,m,case_id,\n2,5\" disk,1,注意,\n,\"x\ny\",3,b,,\n",
          "case_id,m,n\n# Small,,\n注意,1,2\n# a, b, 2 more, d\nb,3,\n",
          "case_id,m,n\n注意,1,2\n小计：,1,\nb,3,\nTotal,\"4,000\",2.0E+00\n,合计,-\n",
          "case_id,m,n\n# first, small\n注意,1,2\ncase_id,m,n\nb,3,\n",
          R"([{"case_id": "注意", "m": 1, "N": "2", "x": [{"m": 9}]}, {"m": 3, "case_id": "b", "n": null}])",
          "{\"case_id\": \"\\u6ce8意\", \"m\": 1, \"n\": 2}\n{\"case_id\": \"b\", \"m\": 3}\n",
      }) {
    EXPECT_EQ(rows_of(bytes), "注意|1|2;b|3|;") << bytes;
  }
}

TEST(Table, KeepsIdsThatOnlyLookLikeCommentsOrFormulas) {
  EXPECT_EQ(rows_of("case_id,m,n\n#1,1,2\n'=A1,3,4\n'tis,5,6\n"), "#1|1|2;=A1|3|4;'tis|5|6;");
  EXPECT_EQ(rows_of("case_id,m,n,bias\n#1,1,2\n#2,3\n"), "#1|1|2;#2|3|;");
  EXPECT_EQ(rows_of("case_id,m,n\n#1,１,２\n#N/A,#N/A,#N/A\n"), "#1|１|２;#N/A|#N/A|#N/A;");
}

TEST(Table, KeepsACaseThatOnlyLooksLikeATotal) {
  EXPECT_EQ(rows_of("case_id,m,n,dtype\ntotal,1,2,fp16\ntotal_k,3,4\n"), "total|1|2;total_k|3|4;");
}

TEST(Table, DecodesTheEncodingThatItIsTold) {
  const std::string gbk = "case_id,m,n\na,1,2\n\xD7\xA2\xD2\xE2,3,4\n";
  EXPECT_EQ(rows_of(gbk, "GBK"), "a|1|2;注意|3|4;");
  EXPECT_THAT(rows_of(gbk), AllOf(HasSubstr("t.csv, line 3"), HasSubstr("--encoding")));

  const std::string utf16 = "m\0,\0n\0\n\0001\0,\0002\0"s;
  EXPECT_EQ(rows_of("\xFF\xFE" + utf16, "UTF-16"), "|1|2;");
  EXPECT_THAT(rows_of("\xFF\xFE" + utf16), HasSubstr("--encoding"));
  EXPECT_THAT(rows_of(utf16), HasSubstr("--encoding"));
  EXPECT_THAT(rows_of("m,n\n1,\xE6\xB3"), HasSubstr("--encoding"));
  EXPECT_THAT(rows_of("m,n\n", "klingon"), HasSubstr("--encoding klingon is unknown"));
}

TEST(Table, CharactersAndLineEndingsMayStraddleItsBuffers) {
  for (std::size_t shift = 0; shift < 12; ++shift) {
    std::string bytes = std::string(shift, ' ') + "case_id,m,n\r\n";
    std::string expected;
    for (int line = 2; line < 6000; ++line) {
      bytes += "注意,1,2\r\n";
      expected += fmt::format("注意@{};", line);
    }
    EXPECT_TRUE(rows_of(bytes, "UTF-8", true) == expected) << shift;
  }
}

TEST(Table, MessagesSayWhere) {
  EXPECT_THAT(rows_of("title\ncase_id,M,n\n\n\"a\nb\",1,2\nc,bad,2\n"),
              HasSubstr("t.csv, line 6, column M, value \"bad\": no good"));
  EXPECT_THAT(rows_of("[\n{\"m\": 1},\n{\"m\": \"bad\"}]"), HasSubstr("line 3, column m"));
  EXPECT_THAT(rows_of("title\nm,k\n1,2\n"), HasSubstr("line 2 lacks n"));
  EXPECT_THAT(rows_of(""), HasSubstr("the file is empty"));
  EXPECT_THAT(rows_of("m,n,M\n"), HasSubstr("columns 1 and 3 are both named m"));
}

TEST(Table, RefusesWhatWouldLoseOrShiftCells) {
  EXPECT_THAT(rows_of("m,n\n1,024,8\n"), HasSubstr("line 2: cell 3, \"8\", lies past"));
  EXPECT_THAT(rows_of("m,n,case_id\n1,2,\"a\n3,4,b\n"), HasSubstr("line 2: a quote"));
  EXPECT_THAT(rows_of("case_id,m,n\n\"a\" x,1,2\n\"b\",3,4\n"), HasSubstr("line 2: a quote"));
  EXPECT_THAT(rows_of("{\"m\": 1, \"m\": 2}"), HasSubstr("this key twice"));
  EXPECT_THAT(rows_of("{\"m\": [1, 2]}"), HasSubstr("not an array"));
  EXPECT_THAT(rows_of("[{\"m\": 1},"), HasSubstr("the array never ends"));
  EXPECT_THAT(rows_of("[{\"m\": 1,\n\"n\": 1e999}]"), HasSubstr("line 2: this is not valid JSON"));
}

TEST(Table, RefusesRowsPastTheLimit) {
  const std::string long_text(kMaxRowBytes + 1, 'x');
  EXPECT_THAT(rows_of("m,n\n" + long_text), HasSubstr("line 2: longer than the limit"));
  EXPECT_THAT(rows_of("{\"m\": \"" + long_text + "\"}"), HasSubstr("longer than the limit"));
}

TEST(Table, AnyBytesGiveRowsOrAMessage) {
  constexpr auto kPieces = std::to_array<std::string_view>(
      {",", ";", "\t", "\"",   "\n",     "\r", " ", "m", "n", "1", "#",
       "'", "=", "注", "\xE6", "\uFEFF", "[",  "]", "{", "}", ":", "\"m\":"});
  std::mt19937 random(1);
  for (int round = 0; round < 1500; ++round) {
    std::string bytes = std::array{"", "m,n\n", "[{"}[round % 3];
    for (auto left = random() % 24; left > 0; --left) bytes += kPieces[random() % kPieces.size()];
    const std::string result = rows_of(bytes);
    EXPECT_TRUE(result.empty() || result.ends_with(';') || result.find("t.csv") != result.npos)
        << bytes;
  }
}

}  // namespace
}  // namespace tilewright
