#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/float_matrix.h"

// Whether a classifier's probabilities match how often it is right. See Guo et al. (2017,
// International Conference on Machine Learning).

namespace tissueformer::stats {

/// Temperature scaling: finds the T that minimises the cross-entropy of softmax(logits / T) on
/// held-out labels. The candidates run from 1/4 to 32, in six steps for each doubling.
class TemperatureFit {
 public:
  /// Adds cells, with a row of logits, a true class and a weight each.
  void add(const FloatMatrix& logits, std::span<const int32_t> truths,
           std::span<const float> weights);
  /// Each candidate's cross-entropy so far. To join fits of separate cells, sum these.
  Eigen::ArrayXd& losses() { return losses_; }
  double best() const;

 private:
  static constexpr int kCandidates = 43;
  static double candidate(int64_t index);

  Eigen::ArrayXd losses_ = Eigen::ArrayXd::Zero(kCandidates);
};

/// Compares the confidence of predicted labels with their accuracy.
class Reliability {
 public:
  void add(float confidence, bool is_right) { cells_.push_back({confidence, is_right}); }
  bool empty() const { return cells_.empty(); }

  /// The expected calibration error: the sum of (n_b / n) |accuracy_b - confidence_b| over 15 bins
  /// b of confidence, which are equally wide. NaN without cells.
  double calibration_error() const;

  struct CoveragePoint {
    /// The share of the cells that are kept, which are the most confident.
    double coverage;
    /// The means over those cells.
    double confidence;
    double accuracy;
  };
  /// The points at coverages of 5%, 10% and so on.
  std::vector<CoveragePoint> coverage_curve() const;

 private:
  struct Cell {
    float confidence;
    bool is_right;
  };

  std::vector<Cell> cells_;
};

}  // namespace tissueformer::stats
