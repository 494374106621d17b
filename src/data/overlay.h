#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "data/neighbours.h"

namespace tissueformer {

/// Tests whether points that are taken for one section are several, laid over each other.
class OverlayProbe {
 public:
  /// Gives each point's part, by its index.
  using Partition = std::function<int64_t(int32_t)>;

  explicit OverlayProbe(const NeighbourIndex& index);

  /// The parts share space, rather than lie side by side.
  bool parts_overlap(const Partition& part) const;

  /// The parts share space and take no notice of each other. Cells of one section cannot sit
  /// inside one another, so the closest pairs all join different sections. Cell types, which
  /// also share space, show no such thing.
  bool parts_interpenetrate(const Partition& part) const;

 private:
  using Pairs = std::vector<std::pair<int32_t, int32_t>>;
  Pairs closest_;
  Pairs ordinary_;
};

}  // namespace tissueformer
