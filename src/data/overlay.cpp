#include "data/overlay.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "runtime/random.h"

namespace tissueformer {
namespace {

constexpr int64_t kProbedCells = 4000;
constexpr int64_t kNeighbours = 9;
constexpr double kClosestShare = 0.15;

template <class Pairs>
double share_in_one_part(const Pairs& pairs, const OverlayProbe::Partition& part) {
  const auto same = std::ranges::count_if(
      pairs, [&](const auto& pair) { return part(pair.first) == part(pair.second); });
  return pairs.empty() ? 1 : static_cast<double>(same) / static_cast<double>(pairs.size());
}

}  // namespace

OverlayProbe::OverlayProbe(const NeighbourIndex& index) {
  // Each gap is relative to the local spacing, or dense regions would supply all the closest.
  std::vector<std::tuple<double, int32_t, int32_t>> gaps;
  std::vector<int32_t> near;
  for (const int32_t cell : Random({}).sample(index.size(), kProbedCells)) {
    index.nearest(cell, kNeighbours, near);
    if (near.size() < 2) continue;
    for (size_t i = 1; i < near.size(); ++i) ordinary_.emplace_back(cell, near[i]);
    const double gap = squared_distance(index.point(cell), index.point(near[1]));
    const double spacing = squared_distance(index.point(cell), index.point(near.back()));
    if (gap > 0) gaps.emplace_back(gap / spacing, cell, near[1]);
  }
  std::ranges::sort(gaps);
  gaps.resize(static_cast<size_t>(kClosestShare * static_cast<double>(gaps.size())));
  for (const auto& [gap, cell, other] : gaps) closest_.emplace_back(cell, other);
}

bool OverlayProbe::parts_overlap(const Partition& part) const {
  return share_in_one_part(ordinary_, part) < 0.85;
}

bool OverlayProbe::parts_interpenetrate(const Partition& part) const {
  const double ordinary = share_in_one_part(ordinary_, part);
  const double closest = share_in_one_part(closest_, part);
  // Chance alone must not explain it: that many pairs would be expected within one part.
  constexpr double kFewestExpected = 15;
  const double expected = ordinary * static_cast<double>(closest_.size());
  return ordinary < 0.85 && expected >= kFewestExpected && closest < 0.15 * ordinary;
}

}  // namespace tissueformer
