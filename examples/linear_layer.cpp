// A linear layer, y = x W^T + b, on a batch of two sequences that share the weights.
//
//   c++ -std=c++23 linear_layer.cpp $(pkg-config --cflags --libs tilewright)

#include <tilewright/matmul.h>

#include <iostream>
#include <vector>

int main() try {
  const std::vector<float> x = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  const std::vector<float> weights = {1, 1, 1, -1, 0, 2};
  const std::vector<float> bias = {0.5, 100};
  std::vector<float> y(2 * 2 * 2);

  tilewright::matmul({x, {2, 2, 3}}, {weights, {2, 3}}, {y, {2, 2, 2}},
                     {.adj_x2 = true, .bias = {{bias, {2}}}});

  std::cout << "y:";
  for (const float value : y) std::cout << ' ' << value;
  std::cout << '\n';
} catch (const tilewright::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
