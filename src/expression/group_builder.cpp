#include "expression/group_builder.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "expression/tuning.h"
#include "runtime/random.h"
#include "stats/quantiles.h"

namespace tissueformer::expression {
namespace {

// Seeds within this many units of each other share one search.
constexpr double kSharedSearch = 1;
// A bound on the work where cells are piled at one position, in groups' worth of cells.
constexpr int64_t kMostGroupsInReach = 512;

// The cells around an anchor, at positions relative to it in the section's unit.
class Surroundings {
 public:
  void gather(const NeighbourIndex& index, int32_t anchor, double unit, double reach, int64_t most,
              CellDropout dropout) {
    index.within(anchor, reach * unit, most, cells_);
    if (dropout.kept < 1) {
      std::erase_if(
          cells_, [&](int32_t cell) { return !Random({dropout.key + cell}).chance(dropout.kept); });
    }
    anchor_ = index.point(anchor);
    per_unit_ = unit > 0 ? 1 / unit : 0;
    for (auto& axis : axes_) axis.resize(cells_.size());
    for (size_t i = 0; i < cells_.size(); ++i) {
      const auto position = relative(index.point(cells_[i]));
      for (size_t axis = 0; axis < 3; ++axis) axes_[axis][i] = position[axis];
    }
  }

  // Makes `seed` the centre of the pools that follow, which must go from the widest inwards.
  void centre_on(int32_t seed, const Point& point) {
    const auto [x, y, z] = relative(point);
    members_ = cells_;
    squared_.resize(cells_.size());
    for (size_t i = 0; i < cells_.size(); ++i) {
      const float dx = axes_[0][i] - x;
      const float dy = axes_[1][i] - y;
      const float dz = axes_[2][i] - z;
      // The seed joins each pool by itself, since dropout must not hide it.
      squared_[i] =
          cells_[i] == seed ? std::numeric_limits<float>::max() : dx * dx + dy * dy + dz * dz;
    }
    seed_ = seed;
  }

  // Adds a pool's row, with the seed last. Returns the kernel's sum over the seed's neighbours.
  float add_pool(float radius, SparseRows& pools) {
    const float limit = radius * radius;
    size_t count = 0;
    for (size_t i = 0; i < members_.size(); ++i) {
      const float squared = squared_[i];
      members_[count] = members_[i];
      squared_[count] = squared;
      count += squared < limit ? 1 : 0;
    }
    members_.resize(count);
    squared_.resize(count);

    pools.indices.insert(pools.indices.end(), members_.begin(), members_.end());
    pools.values.resize(pools.indices.size());
    float* weights = pools.values.data() + pools.offsets.back();
    const float per_limit = 1 / limit;
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; ++i) {
      const float closeness = 1 - squared_[i] * per_limit;
      weights[i] = closeness * closeness * closeness;
      sum += weights[i];
    }
    const float share = 1 / (1 + sum);
    for (size_t i = 0; i < count; ++i) weights[i] *= share;
    pools.add(seed_, share);
    pools.end_row();
    return sum;
  }

 private:
  std::array<float, 3> relative(const Point& point) const {
    const auto along = [&](size_t axis) {
      return static_cast<float>((point[axis] - anchor_[axis]) * per_unit_);
    };
    return {along(0), along(1), along(2)};
  }

  Point anchor_{};
  double per_unit_ = 0;
  std::vector<int32_t> cells_;
  std::array<std::vector<float>, 3> axes_;
  int32_t seed_ = 0;
  std::vector<int32_t> members_;
  std::vector<float> squared_;
};

}  // namespace

GroupBuilder::GroupBuilder(GroupShape shape, const NeighbourIndex& index)
    : shape_(std::move(shape)), index_(&index) {
  if (!shape_.pools_by_distance()) return;
  for (int32_t kind = 0; kind < index.kind_count(); ++kind) {
    units_.push_back(index.typical_radius(shape_.size, kind));
  }
}

GroupBuilder GroupBuilder::with_radii(std::vector<double> radii) const {
  GroupBuilder other = *this;
  other.shape_.radii = std::move(radii);
  return other;
}

Groups GroupBuilder::operator()(std::span<const int32_t> seeds, CellDropout dropout) const {
  return shape_.pools_by_distance() ? by_distance(seeds, dropout) : nearest(seeds);
}

Groups GroupBuilder::nearest(std::span<const int32_t> seeds) const {
  Groups groups;
  std::vector<int32_t> members;
  for (const int32_t seed : seeds) {
    index_->nearest(seed, shape_.size, members);
    for (const int32_t cell : members)
      groups.pools.add(cell, 1 / static_cast<float>(members.size()));
    groups.pools.end_row();
  }
  return groups;
}

Groups GroupBuilder::by_distance(std::span<const int32_t> seeds, CellDropout dropout) const {
  const auto& radii = shape_.radii;
  const auto per_unit_area = static_cast<double>(shape_.size - 1);
  Groups groups;
  double entries = 1;
  for (const double radius : radii)
    entries += 1.2 * dropout.kept * per_unit_area * radius * radius + 1;
  groups.pools.indices.reserve(seeds.size() * std::min<size_t>(std::lround(entries), 4096));
  groups.pools.values.reserve(groups.pools.indices.capacity());

  thread_local Surroundings surroundings;
  const auto close = [&](int32_t a, int32_t b) {
    return index_->kind(a) == index_->kind(b) &&
           squared_distance(index_->point(a), index_->point(b)) <=
               std::pow(kSharedSearch * units_[index_->kind(a)], 2);
  };
  for (size_t first = 0, end = 0; first < seeds.size(); first = end) {
    while (end < seeds.size() && close(seeds[first], seeds[end])) ++end;
    surroundings.gather(*index_, seeds[first], units_[index_->kind(seeds[first])],
                        radii.front() + (end - first > 1 ? kSharedSearch : 0),
                        kMostGroupsInReach * shape_.size, dropout);
    for (const int32_t seed : seeds.subspan(first, end - first)) {
      groups.pools.add(seed, tuning::kSeedWeight);
      groups.pools.end_row();
      surroundings.centre_on(seed, index_->point(seed));
      for (const double radius : radii) {
        const double weight = surroundings.add_pool(static_cast<float>(radius), groups.pools);
        const double usual = per_unit_area * radius * radius / 4;
        groups.densities.push_back(
            static_cast<float>(std::log((1 + weight / dropout.kept) / (1 + usual))));
      }
    }
  }
  return groups;
}

double typical_group_radius(std::span<const Tissue> tissues, int64_t group_size) {
  constexpr int64_t kSampledSections = 9;
  std::vector<double> radii;
  for (const int32_t section : Random({}).sample(std::ssize(tissues), kSampledSections)) {
    const NeighbourIndex& index = *tissues[section].neighbours;
    radii.push_back(index.typical_radius(group_size, index.kind(0)));
  }
  return stats::median(radii);
}

}  // namespace tissueformer::expression
