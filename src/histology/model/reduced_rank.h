#pragma once

#include <vector>

#include "histology/model/linear_maps.h"
#include "histology/model/training_example.h"

namespace tissueformer::histology {

/// Reduced-rank ridge regression (Mukherjee and Zhu 2011, Statistical Analysis and Data Mining)
/// from features to targets, both taken about their slide's means. With Z the standardised features
/// and donors weighted equally,
///
///     B = (E[z z'] + penalty I)^-1 E[z y'],
///
/// and the fitted values Z B are projected on their leading principal axes. Pathways overlap much,
/// so a few axes hold what can be predicted of them all.
class ReducedRankRidge {
 public:
  struct Setting {
    /// For every thousand features.
    double penalty = 5;
    int64_t rank = 20;
  };
  /// What cross-validation chooses among.
  static std::vector<Setting> candidates();

  explicit ReducedRankRidge(Examples examples);

  /// From features to the targets' departures from their means in training.
  LinearMap fit(Setting setting) const;

 private:
  Tensor feature_means_;
  Tensor feature_scales_;
  /// The eigenvalues and eigenvectors of E[z z'], and E[z y'] on those.
  Tensor variances_;
  Tensor axes_;
  Tensor products_;
};

}  // namespace tissueformer::histology
