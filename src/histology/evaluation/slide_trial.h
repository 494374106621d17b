#pragma once

#include <map>
#include <string>
#include <vector>

#include "histology/model/slide_model.h"

namespace tissueformer::histology {

/// A value for each target, by method.
using MethodMeans = std::map<HistologyMethod, Eigen::RowVectorXd>;

/// What each method predicted for one held-out slide.
struct SlideTrial {
  std::string fold;
  const Slide* slide;
  /// Empty if it is not known.
  std::string donor;
  /// The targets of its fold's model. Folds may differ in them.
  std::vector<pathways::SpotTable> tables;
  MethodPredictions predictions;
  /// For the whole slide.
  MethodMeans means = {};
  /// In cross-validation, the mean prediction for the fold's training slides.
  MethodMeans training_means = {};
};

}  // namespace tissueformer::histology
