// The cost model: a pipeline, in closed form.
//
// A core's pipes run side by side, so a launch takes as long as the busiest core's slowest pipe,
// plus the time to fill and drain the pipeline, or as long as HBM needs if that is longer. An axis
// has pieces of at most two sizes, whole and last, so the work does not grow with the shape.
#pragma once

#include "tilewright/plan.h"

namespace tilewright {

// The time of one launch, which must compute its part of the product.
double predicted_us(const Problem& problem, const Chip& chip, const CubePass& pass);

}  // namespace tilewright
