#pragma once

#include <span>

#include "histology/model/slide_model.h"
#include "nn/training_plan.h"
#include "tissueformer/histology_train.h"

namespace tissueformer::histology {

struct SlideFitSettings {
  PathwayFitOptions options;
  nn::Hardware hardware;
  int64_t seed = 0;
};

struct SlideFit {
  SlideModel model;
  /// Those that have both scores and a patch.
  int64_t spots = 0;
  int64_t steps = 0;
  HistologyLoss loss;
};

/// Fits a model and its baselines. It trains the networks (network_training.h), and then holds out
/// training donors to choose how they are blended and to record each target (slide_validation.h).
/// The checkpoint's fingerprint is set here.
SlideFit fit_slide_model(std::span<const TrainingSlide> slides, const PathwayTargets& targets,
                         const FeatureRecipe& recipe, const SlideFitSettings& settings,
                         const nn::Checkpointing& checkpointing);

}  // namespace tissueformer::histology
