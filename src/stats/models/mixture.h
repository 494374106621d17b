#pragma once

#include <Eigen/Core>

#include <cstdint>
#include <vector>

#include "data/float_matrix.h"
#include "stats/models/discriminant.h"

namespace tissueformer::stats {

/// Clusters with linear boundaries: a point belongs to the one with the largest logit. Both k-means
/// and Gaussians that share a covariance have this form.
struct Clusters : LinearClassifier {
  /// Each point belongs to the nearest of these rows.
  static Clusters around(const FloatMatrix& centres);

  std::vector<int32_t> assign(const FloatMatrix& points) const;

  /// The objective of the method, up to a constant. Higher is better, for the same points.
  double fit = 0;
};

/// k-means, which minimises the sum of squared distances from the points to their centres. Each
/// start is seeded by greedy k-means++ (Arthur and Vassilvitskii 2007, ACM-SIAM Symposium on
/// Discrete Algorithms) and takes 50 of Lloyd's iterations. The best start is returned.
Clusters fit_k_means(const FloatMatrix& points, int64_t count, int64_t starts, int64_t seed);

/// A Gaussian mixture with one covariance, p(x) = sum_k w_k N(x; mean_k, C), fitted by expectation
/// maximisation from k-means. A quarter of the dimensions' mean variance is added to the diagonal
/// of C, so that directions that hardly vary do not decide the clusters. The best start is
/// returned.
Clusters fit_mixture(const FloatMatrix& points, int64_t count, int64_t starts, int64_t seed);

}  // namespace tissueformer::stats
