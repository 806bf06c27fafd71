#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>

#include "core/thread_pool.h"
#include "io/pipeline.h"
#include "io/scratch.h"

namespace tilewright {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

void save(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

TEST(OutputFile, LeavesTheOldFileAloneUntilCommitted) {
  const Scratch scratch;
  const std::string path = scratch.write("out", "old");
  fs::permissions(path, fs::perms(0640));
  OutputFile(path).write("abandoned");
  EXPECT_EQ(scratch.read("out"), "old");
  EXPECT_EQ(scratch.file_count(), 1);

  save(path, "new");
  EXPECT_EQ(scratch.read("out"), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms(0640));
  EXPECT_EQ(scratch.file_count(), 1);
}

TEST(OutputFile, WritesThroughLinks) {
  const Scratch scratch;
  fs::create_symlink("target", scratch.path("link"));
  for (const char* bytes : {"while it dangles", "once it does not"}) {
    save(scratch.path("link"), bytes);
    EXPECT_TRUE(fs::is_symlink(scratch.path("link")));
    EXPECT_EQ(scratch.read("target"), bytes);
  }
  EXPECT_TRUE(overwrites(scratch.path("link"), scratch.path("target")));
  EXPECT_FALSE(overwrites(scratch.write("other", ""), scratch.path("target")));
}

TEST(OutputFile, WritesIntoPipesAndOpenDescriptors) {
  const Scratch scratch;
  const int log = open(scratch.write("log", "a").c_str(), O_WRONLY | O_APPEND);
  save("/dev/fd/" + std::to_string(log), "b");
  close(log);
  EXPECT_EQ(scratch.read("log"), "ab");

  ASSERT_EQ(mkfifo(scratch.path("pipe").c_str(), 0600), 0);
  const int reader = open(scratch.path("pipe").c_str(), O_RDONLY | O_NONBLOCK);
  save(scratch.path("pipe"), "c");
  char received = 0;
  EXPECT_EQ(read(reader, &received, 1), 1);
  EXPECT_EQ(received, 'c');
  close(reader);
}

TEST(OutputFile, SaysWhyItCannotWrite) {
  const Scratch scratch;
  fs::create_symlink("loop", scratch.path("loop"));
  for (const char* name : {"missing/out", "loop", ""}) {
    EXPECT_THAT([&] { save(scratch.path(name), "x"); },
                ThrowsMessage<Error>(HasSubstr("cannot write " + scratch.path(name) + ": ")));
  }
}

std::string sheet_of(Format format, const std::vector<std::pair<std::string, double>>& rows) {
  const Scratch scratch;
  OutputFile file(scratch.path("out"));
  Sheet sheet(file, format, {{"id"}, {"time", Align::right}}, "Caption");
  std::string out;
  for (const auto& [id, time] : rows) {
    Record record(sheet, out);
    record.text(id);
    record.real(time);
  }
  sheet.write_all(out);
  sheet.finish("Summary");
  file.commit();
  return scratch.read("out");
}

TEST(Sheet, ATableLinesUpOnScreen) {
  EXPECT_EQ(sheet_of(Format::table, {{"注意力", 1234.5}, {"e\u0301\x1B\n!", 2}}),
            "Caption\n\n"
            "id         time\n"
            "------  -------\n"
            "注意力  1234.50\n"
            "e\u0301  !       2.00\n"
            "\nSummary\n");
}

TEST(Sheet, CsvKeepsTextAsText) {
  EXPECT_EQ(sheet_of(Format::csv, {{"=1+1", 1.0 / 3}, {"@a,\"b\"", 12345678.9}, {"-x", NAN}}),
            "id,time\n'=1+1,0.333333\n\"'@a,\"\"b\"\"\",12345679\n'-x,nan\n");
}

TEST(Sheet, JsonIsAnArrayOfObjects) {
  EXPECT_EQ(sheet_of(Format::json, {{"=\"注\"\n", 2.5e-7}, {"b", NAN}}),
            "[\n{\"id\":\"=\\\"注\\\"\\n\",\"time\":2.5e-07},\n{\"id\":\"b\",\"time\":null}\n]\n");
}

TEST(Sheet, NoRowsAreStillAFile) {
  EXPECT_EQ(sheet_of(Format::csv, {}), "id,time\n");
  EXPECT_EQ(sheet_of(Format::json, {}), "[\n]\n");
  EXPECT_EQ(sheet_of(Format::table, {}), "Summary\n");
}

// Copies the column m, or gives the message for the first "bad".
std::string copied(const std::string& bytes, int threads) {
  const Scratch scratch;
  const auto table = open_table({scratch.write("in", bytes)}, {"m"});
  OutputFile file(scratch.path("out"));
  Sheet sheet(file, Format::csv, {{"m"}});
  std::string result;
  set_thread_count(threads);
  try {
    convert_rows(*table, sheet, [&](const Row& row, std::string& out) {
      if (row[{0}] == "bad") row.reject("bad");
      Record(sheet, out).text(row[{0}]);
    });
    sheet.finish();
    file.commit();
    result = scratch.read("out");
  } catch (const Error& error) {
    result = error.what();
  }
  set_thread_count(0);
  return result;
}

std::string numbered_rows(std::size_t count) {
  std::string bytes = "m\n";
  for (std::size_t i = 0; i < count; ++i) bytes += std::to_string(i) + "\n";
  return bytes;
}

TEST(Pipeline, KeepsEveryRowInOrder) {
  for (const std::size_t count : {0UL, 1UL, 65UL, kBatchRows, kBatchRows + 1, 4 * kBatchRows + 7}) {
    const std::string bytes = numbered_rows(count);
    for (const int threads : {1, 2, 7}) EXPECT_TRUE(copied(bytes, threads) == bytes) << count;
  }
}

TEST(Pipeline, ReportsTheFirstFaultInTheFile) {
  for (const std::size_t count : {0UL, kBatchRows - 1, kBatchRows, 2 * kBatchRows + 100}) {
    const std::string line = "line " + std::to_string(count + 2) + ": ";
    EXPECT_THAT(copied(numbered_rows(count) + "bad\n" + numbered_rows(500) + "bad\n1,2\n", 4),
                HasSubstr(line + "bad"));
    EXPECT_THAT(copied(numbered_rows(count) + "1,2\nbad\n", 4), HasSubstr(line + "cell 2"));
  }
}

}  // namespace
}  // namespace tilewright
