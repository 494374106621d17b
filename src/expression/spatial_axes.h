#pragma once

#include <span>
#include <vector>

#include "expression/gene_scores.h"
#include "expression/group_builder.h"

namespace tissueformer::expression {

/// Means around a section's cells, weighted as a `GroupBuilder` weights its pools. Radii must fall,
/// and their unit is the radius that typically holds `group_size` cells.
class Pooler {
 public:
  Pooler(const Tissue& tissue, int64_t group_size);

  /// For each seed, its pools of `rows` side by side.
  FloatMatrix operator()(const FloatMatrix& rows, std::span<const int32_t> seeds,
                         std::vector<double> radii) const;
  /// The same for every cell.
  FloatMatrix operator()(const FloatMatrix& rows, std::vector<double> radii) const;
  /// For each seed, its pool of the genes' scores.
  FloatMatrix genes(const GeneScores& scores, std::span<const int32_t> seeds, double radius,
                    bool with_seed = true) const;
  /// For each seed, its pool of `rows` without itself.
  FloatMatrix neighbours(const FloatMatrix& rows, std::span<const int32_t> seeds,
                         double radius) const;

 private:
  const NeighbourIndex& index_;
  GroupBuilder builder_;
};

/// Finds spatial components. They are like principal components, but maximise the covariance
/// between neighbouring cells, so they pass over cell types that are mingled everywhere.
///
/// With C the covariance of the genes, and B the symmetrised covariance between a cell's genes and
/// its neighbours' mean, they are the leading solutions of
///
///     B v = lambda (C + I) / 2 v.
///
/// These are maximum autocorrelation factors (Switzer and Green 1984, Stanford technical report),
/// except that C is shrunk halfway to the identity, lest directions that hardly vary dominate.
class SpatialMoments {
 public:
  explicit SpatialMoments(int64_t genes);

  /// Adds a section, from a sample of at most `most` of its cells.
  void add(const GeneScores& scores, const Pooler& pooler, int64_t most, double cell_weight = 1);
  /// The same from centred scores on orthonormal directions among the genes. The components are
  /// then the best within the span of those.
  void add(const FloatMatrix& scores, const Pooler& pooler, int64_t most, double cell_weight);
  void add(const SpatialMoments& other);
  /// Adds up the sections that each process has added.
  void gather();
  /// Removes from B every eigenvector that is not clearly stronger than all those of `shuffled`,
  /// which has the same cells in random places. This is Horn's parallel analysis (1965,
  /// Psychometrika).
  void remove_noise(const SpatialMoments& shuffled);
  /// Genes x `count`: the components, from the weakest. `further` is a covariance to add to B.
  FloatMatrix axes(int64_t count, const Eigen::MatrixXd& further = {}) const;
  /// The same from the strongest, each scaled by sqrt(lambda), so that weak ones add little noise.
  FloatMatrix scaled_axes(int64_t count) const;

 private:
  /// Each row stands for `weight` cells.
  void add_pairs(const FloatMatrix& own, const FloatMatrix& near, double weight);

  double cells_ = 0;
  Eigen::MatrixXd within_;
  Eigen::MatrixXd between_;
};

/// The squared Euclidean distance from each row of `first` to each row of `second`.
FloatMatrix squared_distances(const FloatMatrix& first, const FloatMatrix& second);

}  // namespace tissueformer::expression
