#pragma once

#include <string>
#include <vector>

#include "histology/model/network_training.h"
#include "histology/model/reduced_rank.h"

namespace tissueformer::histology {

/// How a model's parts are put together.
struct Blend {
  ReducedRankRidge::Setting ridge = {};
  /// Of each network, and last of the ridge regression. They sum to 1.
  std::vector<double> weights = {};
};

struct SlideValidation {
  Blend blend;
  /// "donors", "slides of one donor" or "halves of one slide"; empty if nothing could be held out.
  std::string held_out;
  std::vector<TargetRecord> records;
};

/// Cross-validates all parts of the model in up to three folds. The ridge regression's setting and
/// the parts' weights are those with the highest mean r over the targets, with donors counting
/// equally. With n donors, the weights are then drawn 1 / n of the way towards equal ones. So one
/// donor gives equal weights: its own slides cannot show what carries over to another.
///
/// For the records, each fold is predicted by the blend that the other folds choose.
SlideValidation validate_parts(Examples examples, const NetworkPlan& plan);

}  // namespace tissueformer::histology
