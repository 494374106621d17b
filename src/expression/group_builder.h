#pragma once

#include <span>
#include <vector>

#include "data/tissue.h"
#include "expression/groups.h"

namespace tissueformer::expression {

/// Hides a random part of a section's cells from training groups.
struct CellDropout {
  /// The probability that a cell is seen.
  double kept = 1;
  /// Names the random stream.
  int64_t key = 0;
};

/// Builds groups in one section, from any number of threads.
///
/// A pool of radius r weights a cell at the distance d from the seed by the triweight kernel
/// (1 - d^2 / r^2)^3, and its weights are scaled to sum to 1. They fall smoothly to zero, so no
/// result depends on which side of the rim a cell is rounded to. Its density is
/// log((1 + w) / (1 + u)), where w sums the kernel over the seed's neighbours, and
/// u = (size - 1) r^2 / 4 is what w would be at the section's usual density.
class GroupBuilder {
 public:
  GroupBuilder(GroupShape shape, const NeighbourIndex& index);

  /// A builder with other radii in the same unit, which is costly to find. This one must pool by
  /// distance.
  GroupBuilder with_radii(std::vector<double> radii) const;

  /// Fastest when consecutive seeds are close to each other.
  Groups operator()(std::span<const int32_t> seeds, CellDropout dropout = {}) const;

 private:
  Groups nearest(std::span<const int32_t> seeds) const;
  Groups by_distance(std::span<const int32_t> seeds, CellDropout dropout) const;

  GroupShape shape_;
  const NeighbourIndex* index_;
  /// The unit of the radii, for each kind of cell.
  std::vector<double> units_;
};

/// The radius that holds so many cells in a typical one of the tissues, for telling the user.
double typical_group_radius(std::span<const Tissue> tissues, int64_t group_size);

}  // namespace tissueformer::expression
