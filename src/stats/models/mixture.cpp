#include "stats/models/mixture.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "runtime/random.h"
#include "runtime/threads.h"
#include "stats/linear_algebra.h"

namespace tissueformer::stats {
namespace {

Clusters best_of_starts(int64_t starts, const std::function<Clusters(int64_t)>& fit) {
  std::vector<Clusters> fits(starts);
  parallel_each(starts, [&](int64_t start) { fits[start] = fit(start); });
  return std::ranges::max(fits, {}, &Clusters::fit);
}

// Draws a row with a chance in proportion to its weight.
int64_t draw_row(const Eigen::VectorXf& weights, Random& random) {
  double rest = random.uniform() * weights.sum();
  for (int64_t row = 0; row + 1 < weights.size(); ++row) {
    rest -= weights[row];
    if (!(rest > 0)) return row;
  }
  return weights.size() - 1;
}

// Greedy k-means++. Candidates are drawn in proportion to their squared distance from the nearest
// centre so far, and the one that lowers the sum of those distances most becomes the next centre.
FloatMatrix initial_centres(const FloatMatrix& points, int64_t count, Random& random) {
  constexpr int kCandidates = 4;
  FloatMatrix centres(count, points.cols());
  Eigen::VectorXf nearest = Eigen::VectorXf::Constant(points.rows(), 1e20F);
  for (auto centre : centres.rowwise()) {
    const Eigen::VectorXf before = nearest;
    for (int candidate = 0; candidate < kCandidates; ++candidate) {
      const int64_t row = draw_row(before, random);
      const Eigen::VectorXf after =
          (points.rowwise() - points.row(row)).rowwise().squaredNorm().cwiseMin(before);
      if (candidate > 0 && after.sum() >= nearest.sum()) continue;
      nearest = after;
      centre = points.row(row);
    }
  }
  return centres;
}

Clusters k_means(const FloatMatrix& points, int64_t count, int rounds, Random random) {
  // A centre counts as this much of a point, so that an empty cluster stays where it is.
  constexpr float kCentreWeight = 1e-3F;
  FloatMatrix centres = initial_centres(points, count, random);
  Clusters clusters;
  for (int round = 0; round < rounds; ++round) {
    clusters = Clusters::around(centres);
    const auto labels = clusters.assign(points);
    Eigen::VectorXf sizes = Eigen::VectorXf::Constant(count, kCentreWeight);
    centres *= kCentreWeight;
    for (int64_t row = 0; row < points.rows(); ++row) {
      centres.row(labels[row]) += points.row(row);
      ++sizes[labels[row]];
    }
    centres.array().colwise() /= sizes.array();
    clusters.fit = sizes.dot(centres.rowwise().squaredNorm());
  }
  return clusters;
}

// Refines the clusters as a Gaussian mixture, until its mean log-likelihood stops rising.
Clusters expectation_maximisation(const FloatMatrix& points, Clusters clusters) {
  constexpr float kAddedVariance = 0.25F;
  constexpr int kMostRounds = 80;
  constexpr double kLeastRise = 2e-5;
  const auto total = static_cast<float>(points.rows());
  Eigen::MatrixXf moments = points.transpose() * points / total;
  moments.diagonal().array() +=
      kAddedVariance * (moments.trace() - points.colwise().mean().squaredNorm()) / points.cols() +
      1e-6F;
  // Each cluster's share of each point. Column-major, so that sums over the clusters run along
  // whole vectors of points.
  Eigen::MatrixXf shares = Eigen::MatrixXf::Zero(points.rows(), clusters.slopes.cols());
  const auto labels = clusters.assign(points);
  for (int64_t row = 0; row < points.rows(); ++row) shares(row, labels[row]) = 1;
  clusters.fit = -INFINITY;
  for (int round = 0; round < kMostRounds; ++round) {
    const Eigen::RowVectorXf sizes = shares.colwise().sum().array() + 1e-3F;
    const Eigen::MatrixXf means = points.transpose() * shares * sizes.cwiseInverse().asDiagonal();
    const Cholesky covariance(moments - means * (sizes / total).asDiagonal() * means.transpose());
    clusters.slopes = means;
    covariance.solve_in_place(clusters.slopes);
    clusters.intercepts = (sizes / total).array().log() -
                          (means.array() * clusters.slopes.array()).colwise().sum() / 2;

    shares.noalias() = points * clusters.slopes;
    shares.rowwise() += clusters.intercepts;
    const Eigen::VectorXf peaks = shares.rowwise().maxCoeff();
    shares = (shares.colwise() - peaks).array().max(-30).exp();
    const Eigen::ArrayXf sums = shares.rowwise().sum();
    shares.array().colwise() /= sums;

    // The trace of C^-1 E[x x'] is the mean of x' C^-1 x, which the linear scores leave out.
    Eigen::MatrixXf quadratic = moments;
    covariance.solve_in_place(quadratic);
    const double previous = clusters.fit;
    clusters.fit = (peaks.array() + sums.log()).cast<double>().mean() - quadratic.trace() / 2 -
                   covariance.log_determinant() / 2;
    if (clusters.fit - previous < kLeastRise) break;
  }
  return clusters;
}

}  // namespace

Clusters Clusters::around(const FloatMatrix& centres) {
  return {{centres.transpose(), -centres.rowwise().squaredNorm().transpose() / 2}};
}

std::vector<int32_t> Clusters::assign(const FloatMatrix& points) const {
  std::vector<int32_t> labels(points.rows());
  parallel_for(points.rows(), 1024, [&](int64_t begin, int64_t end) {
    const FloatMatrix scores = logits(points.middleRows(begin, end - begin));
    for (int64_t row = begin; row < end; ++row) scores.row(row - begin).maxCoeff(&labels[row]);
  });
  return labels;
}

Clusters fit_k_means(const FloatMatrix& points, int64_t count, int64_t starts, int64_t seed) {
  return best_of_starts(starts,
                        [&](int64_t start) { return k_means(points, count, 50, {seed, start}); });
}

Clusters fit_mixture(const FloatMatrix& points, int64_t count, int64_t starts, int64_t seed) {
  return best_of_starts(starts, [&](int64_t start) {
    return expectation_maximisation(points, k_means(points, count, 10, {seed, start}));
  });
}

}  // namespace tissueformer::stats
