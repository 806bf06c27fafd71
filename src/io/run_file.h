// The results of runs, as rows.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/run.h"
#include "io/sheet.h"

namespace tilewright {

// If `simulated`, every result must have its Simulation.
std::vector<Heading> run_headings(Format format, bool simulated = false);
void append_run(const Sheet& sheet, std::string& out, const Case& c, std::string_view device,
                const RunResult& result);

}  // namespace tilewright
