#pragma once

#include <Eigen/Core>

#include <array>
#include <span>

#include "data/picture.h"

namespace tissueformer::histology {

inline constexpr int kColourStatistics = 15;

/// Of each channel: the mean, the standard deviation, and the 10th, 50th and 90th percentiles.
std::array<float, kColourStatistics> colour_statistics(const Picture& patch);

/// The share of a patch's contrast that lies in its finest detail, which is low if it is blurred:
/// mean |Laplacian of g| / (mean |g - mean g| + 5), where g is the green channel.
float sharpness(const Picture& patch);

/// Stain normalisation, which brings a slide's colours to those of a typical H&E.
///
/// A channel's optical density is d = -log((x / w + 0.02) / 1.02), where w, its 99.5th percentile,
/// is the colour of the glass. The stained pixels have the second moments A = E[d d'], and those of
/// a typical H&E are B. A pixel becomes 0.95 exp(-T d), with
///
///     T = A^(-1/2) (A^(1/2) B A^(1/2))^(1/2) A^(-1/2).
///
/// This is the linear Monge-Kantorovich map (Pitie and Kokaram 2007, CVMP): of all that take A to
/// B, it moves the pixels least. Applying it to uncentred densities, so that glass stays white, is
/// our own choice.
class StainCorrection {
 public:
  /// Changes nothing.
  StainCorrection();
  /// Fits it to a sample of one slide's patches.
  explicit StainCorrection(std::span<const Picture> patches);

  /// Takes bytes of red, green and blue, and gives values from 0 to 1.
  void apply(std::span<const uint8_t> bytes, std::span<float> values) const;
  /// About the `colour_statistics` that a patch has once it is corrected. Its mean and percentiles
  /// are taken as colours, and its deviation as the step from the mean to a darker one.
  void apply_to_statistics(std::span<float> statistics) const;

 private:
  /// For each channel and byte.
  Eigen::Array<float, 3, 256> densities_;
  /// T.
  Eigen::Matrix3f mixing_ = Eigen::Matrix3f::Identity();
  bool is_identity_ = false;
};

}  // namespace tissueformer::histology
