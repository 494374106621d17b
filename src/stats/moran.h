#pragma once

#include <functional>
#include <span>
#include <vector>

#include "data/column.h"
#include "data/sparse_rows.h"

namespace tissueformer {

inline constexpr int64_t kFewestMoranSpots = 8;

/// Moran's I of each feature within one section; NaN for one that is constant there.
struct Moran {
  std::vector<double> statistic;
  /// Assuming normality, and of the one tail in which the statistic fell, as in squidpy.
  std::vector<double> p;
  std::vector<double> adjusted_p;
};

Moran moran_i(const SparseRows& weights, const SparseRows& spots, int64_t features);
/// `spot` gives all the features of one.
Moran moran_i(const SparseRows& weights, const std::function<std::span<const float>(int64_t)>& spot,
              int64_t features);

/// Gathers sections' results as rows of section, name, moran_i, p and padj.
class MoranTable {
 public:
  explicit MoranTable(Names features) : features_(std::move(features)) {}
  /// Leaves out constant features, and puts the highest I first.
  void add(const std::string& section, const Moran& moran);
  Table table() const;
  /// For each feature, over the sections.
  std::vector<double> medians() const;

 private:
  Names features_;
  Factor sections_;
  std::vector<int32_t> feature_of_row_;
  Moran rows_;
};

}  // namespace tissueformer
