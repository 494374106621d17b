#pragma once

#include <memory>
#include <string>
#include <vector>

#include "histology/model/slide_fitting.h"
#include "histology/model/slide_network.h"
#include "histology/model/training_example.h"

namespace tissueformer::histology {

/// What all the networks of one fit share.
struct NetworkPlan {
  const PathwayTargets& targets;
  const FeatureRecipe& recipe;
  const SlideFitSettings& settings;
  /// 1 for each target that cannot be below zero, and else 0.
  Tensor not_negative;
  /// Names the training data of the whole fit.
  std::string data_crc;
  /// Those of the first network. Each other adds its name to the file's.
  nn::Checkpointing checkpointing;
};

struct TrainedNetworks {
  /// The network of features and then, if the slides have colours, that of colours.
  std::vector<std::shared_ptr<const SlideNetwork>> networks;
  /// Of the first.
  int64_t steps = 0;
  nn::History history = {};
};

/// Each step takes a window of up to 512 neighbouring patches from one slide, which is drawn in
/// proportion to its scored spots. Given the window's true means, each target's loss is
///
///     MSE + 0.5 (1 - r),
///
/// where r is the Pearson correlation across the window's patches, with 0.01 added to both
/// variances. The targets' losses are averaged with `targets.weights`. `fold` counts from 1, and is
/// 0 for the final networks.
TrainedNetworks train_networks(Examples examples, const NetworkPlan& plan, int64_t fold);

/// Pearson's r of each pair of columns, with `floor` added to both variances.
Tensor column_correlations(const Tensor& first, const Tensor& second, double floor);

}  // namespace tissueformer::histology
