#pragma once

#include <Eigen/Core>

namespace tissueformer {

/// For each patient, the time of an event or of the last follow-up, and which it was.
struct Survival {
  Eigen::ArrayXd times;
  Eigen::ArrayXd events;
};

/// Each patient's risk under a Cox model of the five most telling measures, which are chosen and
/// fitted on all the patients or, with `folds`, on those outside the patient's fold.
Eigen::ArrayXd cox_risks(const Eigen::MatrixXd& measures, const Survival& survival, int folds);

/// Harrell's C.
double concordance(const Eigen::ArrayXd& risks, const Survival& survival);
/// Between the patients above the median risk and the rest.
double log_rank_p(const Eigen::ArrayXd& risks, const Survival& survival);

}  // namespace tissueformer
