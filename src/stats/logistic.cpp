#include "stats/logistic.h"

#include <cmath>
#include <deque>
#include <functional>

#include "runtime/threads.h"

namespace tissueformer {
namespace {

constexpr int kMostIterations = 200;
constexpr size_t kHistory = 10;
constexpr float kGradientTolerance = 2e-4F;

// Returns the loss and writes its gradient.
using Objective = std::function<double(const Features& at, Features& gradient)>;

Features affine(const Eigen::Ref<const Features>& x, const Features& weights) {
  Features result = x * weights.leftCols(x.cols()).transpose();
  result.rowwise() += weights.col(x.cols()).transpose();
  return result;
}

double add_cross_entropy(const Eigen::Ref<const Features>& x, std::span<const int32_t> labels,
                         const Features& weights, Features& gradient) {
  Features residual = affine(x, weights);
  double loss = 0;
  for (Eigen::Index row = 0; row < x.rows(); ++row) {
    auto scores = residual.row(row).array();
    scores -= scores.maxCoeff();
    loss -= scores[labels[row]];
    scores = scores.max(-60.F).exp();
    const float sum = scores.sum();
    loss += std::log(sum);
    scores /= sum;
    scores[labels[row]] -= 1;
  }
  gradient.leftCols(x.cols()).noalias() += residual.transpose() * x;
  gradient.col(x.cols()) += residual.colwise().sum().transpose();
  return loss;
}

float dot(const Features& a, const Features& b) {
  return a.cwiseProduct(b).sum();
}

struct Curvature {
  Features step;
  Features gradient_change;
};

// The two-loop recursion of L-BFGS (Nocedal 1980).
Features descent_direction(const Features& gradient, const std::deque<Curvature>& history) {
  Features direction = -gradient;
  if (history.empty()) return direction / std::max(1.F, gradient.norm());
  std::vector<float> shares(history.size());
  for (auto i = std::ssize(history) - 1; i >= 0; --i) {
    const auto& [step, change] = history[i];
    shares[i] = dot(step, direction) / dot(step, change);
    direction -= shares[i] * change;
  }
  const auto& [last_step, last_change] = history.back();
  direction *= dot(last_step, last_change) / last_change.squaredNorm();
  for (size_t i = 0; i < history.size(); ++i) {
    const auto& [step, change] = history[i];
    direction += (shares[i] - dot(change, direction) / dot(step, change)) * step;
  }
  return direction;
}

void minimise(const Objective& objective, Features& at) {
  std::deque<Curvature> history;
  Features gradient;
  Features next_gradient;
  double loss = objective(at, gradient);
  for (int i = 0; i < kMostIterations && gradient.cwiseAbs().maxCoeff() > kGradientTolerance; ++i) {
    Features step = descent_direction(gradient, history);
    double next_loss = objective(at + step, next_gradient);
    for (int halvings = 0; !(next_loss <= loss + 1e-4 * dot(gradient, step)); ++halvings) {
      if (halvings == 20) return;
      step /= 2;
      next_loss = objective(at + step, next_gradient);
    }
    at += step;
    Features change = next_gradient - gradient;
    if (dot(step, change) > 0) history.push_back({std::move(step), std::move(change)});
    if (history.size() > kHistory) history.pop_front();
    gradient.swap(next_gradient);
    loss = next_loss;
  }
}

}  // namespace

LogisticRegression::LogisticRegression(int64_t features, int64_t classes)
    : weights_(Features::Zero(classes, features + 1)) {}

void LogisticRegression::fit(const Features& x, std::span<const int32_t> labels, double penalty) {
  // A slab is read twice, and should still be in cache the second time.
  constexpr int64_t kSlabRows = 192;
  const int64_t grain = std::max<int64_t>(kSlabRows, block_count(x.rows(), 32));
  const Objective objective = [&](const Features& weights, Features& gradient) {
    gradient.setZero(weights.rows(), weights.cols());
    std::vector<Features> gradients(block_count(x.rows(), grain), gradient);
    std::vector<double> losses(gradients.size());
    parallel_for(x.rows(), grain, [&](int64_t begin, int64_t end) {
      for (int64_t first = begin; first < end; first += kSlabRows) {
        const int64_t count = std::min(kSlabRows, end - first);
        losses[begin / grain] += add_cross_entropy(
            x.middleRows(first, count), labels.subspan(first), weights, gradients[begin / grain]);
      }
    });
    double loss = 0;
    for (size_t i = 0; i < losses.size(); ++i) {
      loss += losses[i];
      gradient += gradients[i];
    }
    const auto slopes = weights.leftCols(x.cols());
    gradient /= static_cast<float>(x.rows());
    gradient.leftCols(x.cols()) += static_cast<float>(penalty) * slopes;
    return loss / static_cast<double>(x.rows()) + penalty / 2 * slopes.squaredNorm();
  };
  minimise(objective, weights_);
}

Features LogisticRegression::logits(const Features& x) const {
  return affine(x, weights_);
}

std::vector<int32_t> LogisticRegression::predict(const Features& x) const {
  const Features scores = logits(x);
  std::vector<int32_t> labels(x.rows());
  for (Eigen::Index row = 0; row < x.rows(); ++row) scores.row(row).maxCoeff(&labels[row]);
  return labels;
}

}  // namespace tissueformer
