// Runs a route's launches on the simulator.
#pragma once

#include "plan/routes.h"
#include "tilewright/simulator.h"

namespace tilewright::npu {

// The operands must have the strides and scalars that the route was planned for.
sim::Report run_route(const RoutePlan& plan, const Operands& operands,
                      const sim::SimulatorOptions& options = {});

}  // namespace tilewright::npu
