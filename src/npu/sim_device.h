// The simulated NPU as a Device. It plans each product for the default chip and runs the plan's
// kernels with every check on; a fault is a device_failure that quotes the simulator's report.
//
// Its memory is the host's, and it finishes work before returning. Its events read simulated time.
#pragma once

#include "core/device.h"

namespace tilewright {

Device& sim_device();

}  // namespace tilewright
