#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cells/labelled.h"
#include "stats/metrics.h"

namespace tissueformer {

struct BaselineResult {
  std::string method;
  int64_t group_size = 0;
  Confusion confusion;
  double penalty = 0;
  /// Each section's mean was subtracted from its cells.
  bool centred = false;
};

/// Scores logistic regression on single cells, on the pseudobulk of `group_size` nearest cells, and
/// on the means of 1, 1/4, 1 and 4 times that many. Cross-validation within `training` chooses each
/// one's penalty, and whether to centre sections.
std::vector<BaselineResult> score_baselines(const LabelledTissues& training,
                                            const LabelledTissues& test, int64_t group_size,
                                            int64_t seed);

}  // namespace tissueformer
