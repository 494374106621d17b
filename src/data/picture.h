#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace tissueformer {

struct Picture {
  int64_t width = 0;
  int64_t height = 0;
  /// Red, green and blue, row by row.
  std::vector<uint8_t> bytes = {};

  const uint8_t* at(int64_t x, int64_t y) const { return &bytes[3 * (y * width + x)]; }
};

/// A picture to show under a section's spots.
struct Backdrop {
  /// Empty if there is none.
  std::string jpeg;
  /// From its pixels to the positions, in the order of a canvas's transform.
  std::array<double, 6> placement = {};
};

}  // namespace tissueformer
