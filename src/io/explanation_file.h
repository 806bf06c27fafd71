// Why a case got its plan. A person gets a short page; CSV and JSON get a row for each candidate.
#pragma once

#include <string>
#include <vector>

#include "analysis/case.h"
#include "io/sheet.h"
#include "tilewright/plan.h"

namespace tilewright {

void write_explanation_page(OutputFile& file, const Case& c, const Explanation& explanation);

std::vector<Heading> candidate_headings();
void append_candidates(const Sheet& sheet, std::string& out, const Case& c,
                       const Explanation& explanation);

}  // namespace tilewright
