#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "cells/presets.h"
#include "data/neighbours.h"
#include "data/sparse_rows.h"

namespace tissueformer {

/// The groups around some seed cells.
struct Groups {
  /// Cells and their weights. A group is one row if it is pooled by the mean. If by distance, it
  /// is a row for the seed and then a row for each radius.
  SparseRows pools;
  /// For each group and radius, the log of how crowded it is against the section's norm.
  std::vector<float> densities;

  /// Adds `cell_shift` to the other's cells.
  void append(const Groups& other, int32_t cell_shift);
  /// Numbers the cells from 0 in order of first use, and returns their former numbers.
  std::vector<int32_t> renumber();
};

/// Hides a random part of a section from training groups.
struct Thinning {
  double kept = 1;
  int64_t key = 0;
};

/// Builds groups in one section, from any number of threads.
class GroupBuilder {
 public:
  GroupBuilder(const ModelConfig& config, const NeighbourIndex& index);

  /// Fastest when consecutive seeds are close to each other.
  Groups operator()(std::span<const int32_t> seeds, Thinning thinning = {}) const;

 private:
  Groups nearest(std::span<const int32_t> seeds) const;
  Groups by_distance(std::span<const int32_t> seeds, Thinning thinning) const;

  const ModelConfig* config_;
  const NeighbourIndex* index_;
  /// For each kind of cell.
  std::vector<double> units_;
};

}  // namespace tissueformer
