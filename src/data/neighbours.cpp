#include "data/neighbours.h"

#include <nanoflann.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/random.h"
#include "runtime/threads.h"

namespace tissueformer {
namespace {

constexpr int64_t kRadiusSampleSize = 20'000;
constexpr int64_t kMostTies = 4096;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Cloud {
  const std::vector<Point>* points;
  size_t kdtree_get_point_count() const { return points->size(); }
  double kdtree_get_pt(size_t index, size_t axis) const { return (*points)[index][axis]; }
  bool kdtree_get_bbox(auto& /*box*/) const { return false; }
};

// nanoflann names the members of these two result sets.
// NOLINTBEGIN(readability-identifier-naming)
struct WithinRadius {
  double limit;
  size_t most;
  std::vector<int32_t>* found;

  double worstDist() const { return limit; }
  bool addPoint(double /*distance*/, int32_t index) const {
    found->push_back(index);
    return found->size() < most;
  }
  static bool full() { return true; }
  static void sort() {}
};

// nanoflann's own keeps whichever of equally distant points the tree visits first.
struct NearestByIndex {
  size_t count;
  int32_t seed;
  std::vector<std::pair<double, int32_t>>* found;
  double limit = kInfinity;
  int64_t ties = 0;

  double worstDist() const { return limit; }
  bool addPoint(double distance, int32_t index) {
    const std::pair entry(distance, index);
    if (index == seed) return true;
    found->insert(std::ranges::upper_bound(*found, entry), entry);
    if (found->size() > count) found->pop_back();
    if (found->size() < count) return true;
    limit = found->back().first * (1 + 1e-12) + std::numeric_limits<double>::min();
    // A pile of cells at one position would otherwise take time quadratic in its size.
    return found->back().first > 0 || ++ties < kMostTies;
  }
  static bool full() { return true; }
  static void sort() {}
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

struct NeighbourIndex::Tree {
  using Metric = nanoflann::L2_Simple_Adaptor<double, Cloud, double, int32_t>;
  explicit Tree(const std::vector<Point>& points) : cloud{&points}, index(3, cloud, {24}) {}
  Cloud cloud;
  nanoflann::KDTreeSingleIndexAdaptor<Metric, Cloud, 3, int32_t> index;
};

NeighbourIndex::NeighbourIndex(std::vector<Point> points)
    : points_(std::move(points)), tree_(std::make_unique<Tree>(points_)) {}

NeighbourIndex::~NeighbourIndex() = default;

void NeighbourIndex::nearest(int32_t cell, int64_t count, std::vector<int32_t>& into) const {
  into.assign(1, cell);
  if (count <= 1) return;
  thread_local std::vector<std::pair<double, int32_t>> found;
  found.clear();
  NearestByIndex results{.count = static_cast<size_t>(count - 1), .seed = cell, .found = &found};
  tree_->index.findNeighbors(results, points_[cell].data());
  for (const auto& [distance, index] : found) into.push_back(index);
}

void NeighbourIndex::within(const Point& centre, double radius, int64_t most,
                            std::vector<int32_t>& into) const {
  into.clear();
  WithinRadius results{std::nextafter(radius * radius, kInfinity), static_cast<size_t>(most),
                       &into};
  tree_->index.findNeighbors(results, centre.data());
}

std::span<const int32_t> NeighbourIndex::spatial_order() const {
  return tree_->index.vAcc_;
}

double NeighbourIndex::typical_radius(int64_t count) const {
  const int64_t available = std::min(count, size());
  if (available <= 1) return 0;
  const auto cells = Random({}).sample(size(), kRadiusSampleSize);
  std::vector<double> squared(cells.size());
  parallel_for(std::ssize(cells), 512, [&](int64_t begin, int64_t end) {
    std::vector<int32_t> near;
    for (int64_t i = begin; i < end; ++i) {
      nearest(cells[i], available, near);
      squared[i] = squared_distance(points_[cells[i]], points_[near.back()]);
    }
  });
  const auto middle = squared.begin() + std::ssize(squared) / 2;
  std::ranges::nth_element(squared, middle);
  return std::sqrt(*middle * static_cast<double>(count - 1) / static_cast<double>(available - 1));
}

}  // namespace tissueformer
