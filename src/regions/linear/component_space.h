#pragma once

#include <Eigen/Core>

#include <cstdint>
#include <span>
#include <vector>

#include "data/float_matrix.h"
#include "expression/batch_correction.h"
#include "expression/gene_statistics.h"
#include "expression/spatial_axes.h"

namespace tissueformer::regions {

/// The labelled sections in the span of their leading spatial components
/// (expression/spatial_axes.h). Those are found among the spatial genes, within sections, and with
/// donors weighted equally. A fold finds its own components within that span: on those of all
/// sections, a held-out donor's peculiar genes would make it seem harder than a new donor is.
class ComponentSpace {
 public:
  struct Section {
    const Tissue* tissue = nullptr;
    /// Its donor-weighted share of the labelled cells.
    double share = 0;
    /// Over the spatial genes.
    expression::SectionSummary summary = {};
    /// Spatial genes x classes: the summed tokens of its labelled cells. Then their numbers.
    Eigen::MatrixXd class_sums = {};
    Eigen::VectorXd class_sizes = {};
    /// Cells x the basis, with no baseline subtracted. Only its owner has them.
    FloatMatrix scores = {};
    /// Of those scores.
    expression::SpatialMoments moments{0};
  };

  /// The data must outlive it.
  ComponentSpace(const expression::LabelledTissues& data,
                 const expression::GeneStatistics& statistics);

  const std::vector<Section>& sections() const { return sections_; }
  const std::vector<int32_t>& genes() const { return genes_; }
  /// The spatial genes' mean tokens in training.
  const Eigen::VectorXf& token_means() const { return token_means_; }
  /// Spatial genes x orthonormal directions that span the components.
  const FloatMatrix& basis() const { return basis_; }
  /// The basis x components, from the strongest: those of the sections that are not `held_out`.
  FloatMatrix components(const std::vector<bool>& held_out = {}) const;

  /// For each of these cells, its own scores and then those of each of its pools.
  FloatMatrix pools(const Section& section, std::span<const int32_t> cells,
                    int64_t group_size) const;

 private:
  std::vector<Section> sections_;
  std::vector<int32_t> genes_;
  Eigen::VectorXf token_means_;
  FloatMatrix basis_;
};

/// What the linear classifier reads of such pools. `baseline` is subtracted from each, which is
/// then projected on the components. A row z then becomes z / mean(z^2)^(1/4), since the same
/// tissue stands out more in some donors than in others. The Network computes the same.
FloatMatrix linear_features(const FloatMatrix& pools, const Eigen::VectorXf& baseline,
                            const FloatMatrix& components);

}  // namespace tissueformer::regions
