#pragma once

#include <Eigen/Core>

#include <cstdint>
#include <span>
#include <vector>

namespace tissueformer {

/// One row an observation.
using Features = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Multinomial logistic regression. It minimises the mean cross-entropy plus penalty / 2 times the
/// squared weights, which is scikit-learn's objective with C = 1 / (penalty x rows).
class LogisticRegression {
 public:
  LogisticRegression(int64_t features, int64_t classes);

  /// Starts from the present weights, so a path of falling penalties is cheap.
  void fit(const Features& x, std::span<const int32_t> labels, double penalty);

  Features logits(const Features& x) const;
  std::vector<int32_t> predict(const Features& x) const;

 private:
  /// One row a class; the last column is the intercept.
  Features weights_;
};

}  // namespace tissueformer
