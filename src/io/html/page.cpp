#include "io/html/page.h"

#include "io/html/assets.h"
#include "io/html/markup.h"

namespace tilewright::html {
namespace {

// Should any text ever escape its escaping, the policy still lets it load and send nothing.
constexpr std::string_view kDocument = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; form-action 'none'; base-uri 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{0}</title>
<style>
{1}{2}</style>
</head>
<body>
<header><div class="brand"><i></i>Tilewright</div><h1>{0}</h1><p>{3}</p></header>
<main>
{4}
<section id="results">
{5}
{6}</section>
{7}
</main>
<script>
{8}</script>
</body>
</html>
)";

std::string table_of_rows(std::string_view heading_cells, std::string_view rows) {
  return fmt::format(
      "<div class='scroller'><table>\n<thead><tr>{}</thead>\n<tbody>\n{}</tbody>\n</table></div>",
      heading_cells, rows);
}

std::string_view take_line(std::string_view& lines) {
  const std::string_view line = lines.substr(0, lines.find('\n') + 1);
  lines.remove_prefix(line.size());
  return line;
}

}  // namespace

std::string_view cell_start(bool is_numeric) { return is_numeric ? "<td class=n>" : "<td>"; }

std::string heading_cell(std::string_view name, bool is_numeric) {
  return fmt::format("<th{}><button>{}</button>", is_numeric ? " class=n" : "", escaped(name));
}

std::string table(std::string_view title, std::string_view heading_cells, std::string_view lines) {
  std::string rows;
  while (!lines.empty()) rows.append("<tr>").append(take_line(lines));
  return fmt::format("<h3>{}</h3>{}", escaped(title), table_of_rows(heading_cells, rows));
}

void Page::add_rows(std::string_view lines) {
  while (!lines.empty()) {
    const std::string_view line = take_line(lines);
    const bool has_room =
        ++rows_ <= kMaxRows || (shown_ < 2 * kMaxRows && line.contains(kFindingStart));
    if (!has_room) continue;
    put(body_, "<tr id=row{}>{}", rows_, line);
    ++shown_;
  }
}

std::string Page::document(std::string_view title, std::string_view summary,
                           std::string_view heading_cells) const {
  std::string limit;
  if (rows_left_out() > 0) {
    put(limit, "<p class='limit'>The table holds the first {} of {} rows", grouped(kMaxRows),
        grouped(rows_));
    if (shown_ > kMaxRows) put(limit, ", and {} later with findings", grouped(shown_ - kMaxRows));
    limit += ". CSV and JSON hold them all.</p>";
  }
  return fmt::format(kDocument, escaped(title), kPageStyle, kFigureStyle, escaped(summary),
                     illustrations.above, table_of_rows(heading_cells, body_), limit,
                     illustrations.below, kPageScript);
}

}  // namespace tilewright::html
