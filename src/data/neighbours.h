#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace tissueformer {

/// The third coordinate is 0 in a plane.
using Point = std::array<double, 3>;

inline double squared_distance(const Point& a, const Point& b) {
  const double x = a[0] - b[0];
  const double y = a[1] - b[1];
  const double z = a[2] - b[2];
  return x * x + y * y + z * z;
}

/// Finds the cells near a cell, within one section. Safe to query from many threads.
class NeighbourIndex {
 public:
  explicit NeighbourIndex(std::vector<Point> points);
  NeighbourIndex(const NeighbourIndex&) = delete;
  NeighbourIndex& operator=(const NeighbourIndex&) = delete;
  ~NeighbourIndex();

  int64_t size() const { return std::ssize(points_); }
  const Point& point(int64_t cell) const { return points_[cell]; }

  /// The `count` nearest cells, or all if there are fewer. The cell itself comes first, the rest
  /// by distance and then by index.
  void nearest(int32_t cell, int64_t count, std::vector<int32_t>& into) const;

  /// The cells within `radius`, in no particular order. Stops at `most`.
  void within(const Point& centre, double radius, int64_t most, std::vector<int32_t>& into) const;

  /// Every cell, ordered so that cells close in the list are close in space.
  std::span<const int32_t> spatial_order() const;

  /// The median radius of a disc that holds `count` cells. It is this section's unit of length,
  /// whatever the coordinates' own.
  double typical_radius(int64_t count) const;

 private:
  struct Tree;
  std::vector<Point> points_;
  std::unique_ptr<Tree> tree_;
};

}  // namespace tissueformer
