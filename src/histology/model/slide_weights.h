#pragma once

#include "histology/model/baselines.h"
#include "histology/model/linear_maps.h"
#include "histology/model/out_of_distribution.h"
#include "histology/model/slide_model.h"
#include "histology/model/slide_network.h"

namespace tissueformer::histology {

/// The parts of a model that are not learned by gradients. They stay on the CPU.
struct FittedStatistics {
  /// Each target's deviation within slides, which is the unit that the model works in.
  Tensor target_scales;
  /// Over the training donors.
  Tensor target_means;
  /// 1 for each target that cannot be below zero, and else 0.
  Tensor not_negative;
  /// See reduced_rank.h. It is also a baseline. A model of `NetworkInputs::kWithinSlide` has none.
  std::optional<LinearMap> ridge;
  /// See slide_means.h.
  LinearMap slide_means;
  OodReference ood_reference;
  Baselines baselines;
};

struct SlideModel::Weights {
  std::vector<std::shared_ptr<const SlideNetwork>> networks;
  /// The weight of each, and last that of the ridge regression.
  std::vector<double> blend;
  /// Of the training spots, in patch widths.
  double spacing = 1;
  FittedStatistics statistics;
};

}  // namespace tissueformer::histology
