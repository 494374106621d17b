#include "histology/model/slide_means.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/zeros.h>

#include <cmath>
#include <map>

#include "stats/agreement.h"
#include "stats/models/ridge.h"
#include "stats/significance.h"

namespace tissueformer::histology {
namespace {

constexpr double kFalseDiscoveryRate = 0.1;

Eigen::ArrayXXd means_by_donor(const Eigen::MatrixXd& rows, std::span<const int32_t> donors) {
  std::map<int32_t, Rows> rows_of_donors;
  for (int64_t row = 0; row < rows.rows(); ++row) rows_of_donors[donors[row]].push_back(row);
  Eigen::ArrayXXd means(std::ssize(rows_of_donors), rows.cols());
  int64_t place = 0;
  for (const auto& [donor, own] : rows_of_donors) {
    means.row(place) = rows(own, Eigen::placeholders::all).colwise().mean();
    ++place;
  }
  return means;
}

// For each target, the adjusted one-sided p-value of its held-out predictions. Both arguments are
// donors x targets.
std::vector<double> skill_p_values(const Eigen::ArrayXXd& predicted,
                                   const Eigen::ArrayXXd& measured) {
  const auto donors = static_cast<double>(measured.rows());
  std::vector<double> p(measured.cols(), 1);
  for (int64_t target = 0; target < measured.cols(); ++target) {
    const Eigen::ArrayXd truth = measured.col(target);
    const double by_mean = ((truth - truth.mean()) * donors / (donors - 1)).square().sum();
    const double r = stats::pearson(predicted.col(target), truth);
    if (r > 0 && (predicted.col(target) - truth).square().sum() < by_mean)
      p[target] =
          stats::student_p(r * std::sqrt((donors - 2) / std::max(1 - r * r, 1e-12)), donors - 2) /
          2;
  }
  stats::adjust_p<double>(p);
  return p;
}

}  // namespace

LinearMap fit_slide_means(Examples examples) {
  const auto mean_features = [](const TrainingExample& each) {
    return each.features().mean(0, true);
  };
  const auto mean_targets = [](const TrainingExample& each) {
    return each.scored_targets().mean(0, true);
  };
  const Tensor x = stacked(examples, mean_features).to(at::kDouble);
  const Tensor y = stacked(examples, mean_targets).to(at::kDouble);
  if (donor_count(examples) < kFewestDonorsForMeans)
    return {at::zeros({x.size(1), y.size(1)}), y.mean(0)};
  stats::RidgeAverage::Problem problem;
  for (const TrainingExample& example : examples) problem.donors.push_back(example.donor);
  problem.blocks = {nn::tensor_to_matrix<Eigen::MatrixXd>(x)};
  problem.targets = nn::tensor_to_matrix<Eigen::MatrixXd>(y - y.mean(0));
  problem.weights.setOnes(x.size(0));
  stats::RidgeAverage ridge(problem, std::array{stats::RidgeAverage::Candidate{{1}}});
  const std::vector<double> p =
      skill_p_values(means_by_donor(ridge.held_out_predictions, problem.donors),
                     means_by_donor(problem.targets, problem.donors));
  for (int64_t target = 0; target < std::ssize(p); ++target) {
    if (p[target] <= kFalseDiscoveryRate) continue;
    ridge.slopes.col(target).setZero();
    ridge.intercepts[target] = 0;
  }
  const Eigen::RowVectorXd intercepts = ridge.intercepts - ridge.means * ridge.slopes;
  return {nn::matrix_to_tensor(FloatMatrix(ridge.slopes.cast<float>())),
          nn::matrix_to_tensor(intercepts)[0] + y.mean(0)};
}

}  // namespace tissueformer::histology
