#include "stats/calibration.h"

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

namespace tissueformer::stats {

double TemperatureFit::candidate(int64_t index) {
  return std::exp2(static_cast<double>(index) / 6 - 2);
}

void TemperatureFit::add(const FloatMatrix& logits, std::span<const int32_t> truths,
                         std::span<const float> weights) {
  // The floor bounds the loss of a class that the training cells lacked.
  constexpr float kLeastProbability = 1e-3F;
  const Eigen::ArrayXXf below = logits.colwise() - logits.rowwise().maxCoeff();
  Eigen::ArrayXf of_truth(below.rows());
  for (int64_t row = 0; row < below.rows(); ++row) of_truth[row] = below(row, truths[row]);
  for (int i = 0; i < kCandidates; ++i) {
    const auto inverse = static_cast<float>(1 / candidate(i));
    const Eigen::ArrayXXf odds = (inverse * below).max(-60.F).exp();
    const Eigen::ArrayXf right = (inverse * of_truth).max(-60.F).exp() / odds.rowwise().sum();
    losses_[i] -=
        (Eigen::ArrayXf::Map(weights.data(), below.rows()) * (right + kLeastProbability).log())
            .sum();
  }
}

double TemperatureFit::best() const {
  return candidate(std::ranges::min_element(losses_) - losses_.begin());
}

double Reliability::calibration_error() const {
  constexpr size_t kBins = 15;
  std::array<double, kBins> gaps{};
  for (const auto& [confidence, is_right] : cells_) {
    const size_t bin = std::min<size_t>(confidence * kBins, kBins - 1);
    gaps[bin] += confidence - (is_right ? 1. : 0.);
  }
  double total = 0;
  for (const double gap : gaps) total += std::abs(gap);
  return total / static_cast<double>(cells_.size());
}

std::vector<Reliability::CoveragePoint> Reliability::coverage_curve() const {
  constexpr size_t kPoints = 20;
  auto cells = cells_;
  std::ranges::stable_sort(cells, std::greater(), &Cell::confidence);
  std::vector<CoveragePoint> curve;
  double confidence = 0;
  double right = 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    confidence += cells[i].confidence;
    right += cells[i].is_right ? 1 : 0;
    const auto kept = static_cast<double>(i + 1);
    const bool reaches_point = (i + 1) * kPoints / cells.size() > i * kPoints / cells.size();
    if (!reaches_point) continue;
    curve.push_back({.coverage = kept / static_cast<double>(cells.size()),
                     .confidence = confidence / kept,
                     .accuracy = right / kept});
  }
  return curve;
}

}  // namespace tissueformer::stats
