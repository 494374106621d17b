#pragma once

#include "histology/model/training_example.h"

namespace tissueformer::histology {

/// Finds tissue unlike the training slides, by k-nearest-neighbour out-of-distribution detection
/// (Sun et al. 2022, ICML). A patch's score is
///
///     |z - z_5| / threshold,
///
/// where z is its standardised features, and z_5 the fifth nearest of the reference patches.
struct OodReference {
  static OodReference fit(Examples examples);
  static OodReference load(const nn::TensorMap& tensors);
  void store(nn::TensorMap& tensors) const;

  /// For each row of features. Above 1 is out of distribution.
  Tensor scores(const Tensor& features) const;

  /// They standardise features: the training patches' mean, and their deviation within slides.
  Tensor feature_means;
  Tensor feature_scales;
  /// About 2,000 standardised training patches, equally many from each slide.
  Tensor patches;
  /// See `ood_threshold`.
  Tensor threshold;
};

/// From the standardised patches of each donor. It is the distance that 90% of a donor's patches
/// keep to those of the other donors, and of that the lower median, so that one odd donor cannot
/// raise it. It is at least sqrt(2 x features): the usual distance between two patches of one
/// slide.
Tensor ood_threshold(const std::vector<Tensor>& donors);

}  // namespace tissueformer::histology
