// What can be read off the markup itself. tests/browser looks at whole pages.
#include <gmock/gmock.h>

#include <cstdio>

#include "io/html/figure.h"
#include "io/html/gallery.h"
#include "io/html/markup.h"
#include "io/scratch.h"
#include "plan/cases.h"

namespace tilewright::html {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// What follows each occurrence of `start`, up to the next tag.
std::vector<std::string> after_each(const std::string& text, std::string_view start) {
  std::vector<std::string> found;
  for (std::size_t at = text.find(start); at != std::string::npos; at = text.find(start, at)) {
    at += start.size();
    found.push_back(text.substr(at, text.find('<', at) - at));
  }
  return found;
}

TEST(Markup, TextIsEscapedAndBounded) {
  EXPECT_EQ(escaped("<a href=\"x\">'&'\n"), "&lt;a href=&quot;x&quot;&gt;&#39;&amp;&#39; ");
  std::string long_text;
  for (int i = 0; i < 5000; ++i) long_text += "注";
  EXPECT_EQ(escaped(long_text), long_text.substr(0, 1002) + "...");
  EXPECT_EQ(grouped(1'002'030), "1,002,030");
  EXPECT_EQ(byte_size(38'400), "37.5 KiB");
}

TEST(Figure, TheBlocksThatAreDrawnTileTheOutput) {
  Draw draw;
  int whole = 0;
  for (int i = 0; i < 200; ++i) {
    const Problem problem = draw.problem(40, 2000);
    const std::string figure = plan_figure(assess(make_plan(problem, ascend950())));
    if (!figure.contains("<span>all ")) continue;
    ++whole;
    std::int64_t volume = 0;
    for (const std::string& hint : after_each(figure, ": C[")) {
      long item = 0, top = 0, bottom = 0, left = 0, right = 0, k_begin = 0;
      long k_end = std::max<long>(problem.k, 1);
      // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the count is checked.
      ASSERT_GE(std::sscanf(hint.c_str(), "%ld, %ld:%ld, %ld:%ld], k %ld:%ld", &item, &top, &bottom,
                            &left, &right, &k_begin, &k_end),
                5);
      volume += (bottom - top) * (right - left) * (k_end - k_begin);
    }
    EXPECT_EQ(volume, problem.batch().count() * problem.m * problem.n *
                          std::max<std::int64_t>(problem.k, 1))
        << problem;
  }
  EXPECT_GT(whole, 80);
}

void expect_drawable(const Plan& plan) {
  const std::string figure = unstyled_figure(assess(plan));
  EXPECT_LT(figure.size(), 130'000U);
  for (const char* flaw : {"nan", "inf", "width='-", "height='-", "width:-"}) {
    ASSERT_EQ(figure.find(flaw), std::string::npos) << flaw << " for " << plan.problem;
  }
}

TEST(Figure, AnyPlanIsDrawnInBoundedSpace) {
  Draw draw;
  constexpr std::array<std::int64_t, 7> kEdits = {-1, 0, 1, 7, 300, kMaxSide, INT64_MAX};
  for (int i = 0; i < 200; ++i) {
    const Problem problem = draw.problem(i % 2 == 0 ? kMaxBatchCount : 64, kMaxSide);
    Plan plan = make_plan(problem, i % 3 == 0 ? draw.small_chip() : ascend950());
    expect_drawable(plan);
    auto* pass = std::get_if<CubePass>(plan.launches.empty() ? nullptr : plan.launches.data());
    if (pass == nullptr) continue;
    *draw.among(std::array{&pass->cores, &pass->merge, &pass->block.m, &pass->block.k,
                           &pass->k_slices, &pass->window, &pass->l1_items, &pass->tile.n}) =
        draw.among(kEdits);
    expect_drawable(plan);
  }
}

TEST(Figure, APointIsAsFarUnderTheRoofAsItsTimeIsOverTheRoofline) {
  Draw draw;
  for (int i = 0; i < 100; ++i) {
    const Report report = assess(make_plan(draw.problem(1024, 8192), ascend950()));
    const std::optional<RooflinePoint> point = roofline_point(report);
    ASSERT_EQ(point.has_value(), report.plan.problem.flops() > 0);
    if (!point || !report.estimate) continue;
    const double roof =
        std::min(point->peak_tflops, point->flops_per_byte * ascend950().hbm_tb_per_s);
    EXPECT_NEAR(point->tflops / roof, report.estimate->roofline_us / report.estimate->time_us,
                1e-9);
  }
}

TEST(Figure, AFragmentCarriesItsStyleAndNoScript) {
  Chip chip = ascend950();
  chip.name = "<b>mine</b>";
  EXPECT_THAT(plan_figure(assess(make_plan(batched(4, 512, 512, 512), chip))),
              AllOf(StartsWith("<style>"), HasSubstr("&lt;b&gt;mine"), Not(HasSubstr("<script")),
                    Not(HasSubstr(" id=")), HasSubstr("Predicted time")));
}

// Every thousandth plan has a violation.
std::string long_page(std::int64_t rows, bool backwards) {
  const Problem problem = batched(1, 64, 64, 64);
  const Report fine = assess(make_plan(problem, ascend950()));
  Report faulty = fine;
  faulty.violations.emplace_back();

  const Scratch scratch;
  OutputFile file(scratch.path("page.html"));
  Sheet sheet(file, Format::html, {{"case"}});
  Gallery gallery(sheet, ascend950());
  for (std::int64_t i = 1; i <= rows; ++i) {
    std::string out;
    i % 1000 == 0 ? Record(sheet, out).finding("bad") : Record(sheet, out).text("<mark>");
    sheet.write(out);
    const std::int64_t row = backwards ? rows + 1 - i : i;
    gallery.add(row, {std::to_string(row), problem}, row % 1000 == 0 ? faulty : fine);
  }
  gallery.finish(rows);
  sheet.finish();
  file.commit();
  return scratch.read("page.html");
}

TEST(Page, ALongFileKeepsItsFirstRowsAndItsFindings) {
  const std::string page = long_page(60'000, false);
  EXPECT_EQ(std::ssize(after_each(page, "<tr id=")), kMaxRows + 55);
  EXPECT_EQ(std::ssize(after_each(page, "<section id=case")), 2 * kMaxCards);
  EXPECT_THAT(page, AllOf(HasSubstr("<tr id=row60000>"), HasSubstr("id=case50000>"),
                          HasSubstr("first 5,000 of 60,000 rows, and 55 later")));
  EXPECT_TRUE(page == long_page(60'000, true));
}

}  // namespace
}  // namespace tilewright::html
