// A first kernel: y = exp(x) on eight vector cores, double-buffered, with a ragged last block.
// Run it with any argument to leave the buffers unguarded, and see what the simulator says.
#include <tilewright/simulator.h>
#include <tilewright/tile.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <vector>

using namespace tilewright;
using namespace tilewright::tile;

void exponential(const Tensor& y, const Tensor& x) {
  const TileType block = {.shape = {32, 256}, .dtype = Element::fp32};
  // Each slot has a mutex, and that orders the three pipes which use it.
  TileGroup in = make_tile_group("in", block, {.addresses = {0x00000}, .mutex_ids = {0, 1}});
  TileGroup out = make_tile_group("out", block, {.addresses = {0x10000}, .mutex_ids = {2, 3}});

  for (std::int64_t row = 32 * core_index(); row < x.shape[0]; row += 32 * core_count()) {
    const Shape valid = {std::min<std::int64_t>(32, x.shape[0] - row), x.shape[1]};
    set_validshape(in.next(), valid);
    set_validshape(out.next(), valid);
    load(in.current(), x, {row, 0});
    apply(Unary::exp, out.current(), in.current());
    store(y, out.current(), {row, 0});
  }
}

int main(int argc, char** /*argv*/) try {
  const Dims shape = {2000, 250};
  const std::vector<float> x(element_count(shape), 1);
  std::vector<float> y(x.size());
  const Tensor input = make_tensor("x", x.data(), Element::fp32, shape);
  const Tensor output = make_tensor("y", y.data(), Element::fp32, shape);

  const sim::Kernel kernel = {
      .blocks = 8, .vector = [&] { exponential(output, input); }, .auto_mutex = argc == 1};
  const sim::Report report = sim::simulate(load_chip("Ascend950PR"), kernel, {.trace = true});
  std::cout << to_string(report);
  if (!report.ok()) return 1;

  std::ofstream trace("first_kernel.json");
  write_trace(report, trace);
  return std::ranges::count(y, std::exp(1.0F)) == std::ssize(y) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
