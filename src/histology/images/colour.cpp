#include "histology/images/colour.h"

#include <algorithm>
#include <cmath>

#include "stats/linear_algebra.h"

namespace tissueformer::histology {
namespace {

using Histograms = Eigen::Array<double, 256, 3>;

constexpr float kWhite = 0.95F;

void count_bytes(const Picture& patch, Histograms& counts) {
  for (size_t i = 0; i < patch.bytes.size(); i += 3) {
    for (int channel = 0; channel < 3; ++channel) ++counts(patch.bytes[i + channel], channel);
  }
}

float percentile(const Histograms& counts, int channel, double share) {
  double rest = share * counts.col(channel).sum();
  for (int value = 0; value < UINT8_MAX; ++value) {
    rest -= counts(value, channel);
    if (rest <= 0) return static_cast<float>(value);
  }
  return UINT8_MAX;
}

// Two stains span only a plane of densities. A ridge keeps the noise off it from being amplified.
Eigen::Matrix3d regularised(const Eigen::Matrix3d& moments) {
  return moments + 0.002 * moments.trace() * Eigen::Matrix3d::Identity();
}

Eigen::Matrix3d typical_moments() {
  // The densities of haematoxylin and eosin (Ruifrok and Johnston 2001, Anal Quant Cytol Histol).
  const Eigen::Matrix<double, 3, 2> stains{{0.65, 0.07}, {0.70, 0.99}, {0.29, 0.11}};
  return stains * Eigen::Matrix2d{{0.6, 0.16}, {0.16, 0.1}} * stains.transpose();
}

}  // namespace

std::array<float, kColourStatistics> colour_statistics(const Picture& patch) {
  Histograms counts = Histograms::Zero();
  count_bytes(patch, counts);
  const Eigen::Array<double, 256, 1> values = Eigen::Array<double, 256, 1>::LinSpaced(0, UINT8_MAX);
  std::array<float, kColourStatistics> statistics{};
  for (int channel = 0; channel < 3; ++channel) {
    const Eigen::Array<double, 256, 1> shares = counts.col(channel) / counts.col(channel).sum();
    const double mean = (shares * values).sum();
    const double deviation = std::sqrt((shares * (values - mean).square()).sum());
    const std::array own = {static_cast<float>(mean), static_cast<float>(deviation),
                            percentile(counts, channel, 0.1), percentile(counts, channel, 0.5),
                            percentile(counts, channel, 0.9)};
    std::ranges::copy(own, &statistics[channel * own.size()]);
  }
  return statistics;
}

float sharpness(const Picture& patch) {
  const int64_t side = patch.width;
  if (side < 3) return 0;
  using Green = Eigen::Map<const Eigen::Array<uint8_t, Eigen::Dynamic, Eigen::Dynamic>, 0,
                           Eigen::Stride<Eigen::Dynamic, 3>>;
  const Eigen::ArrayXXf green = Green(patch.at(0, 0) + 1, side, side, {3 * side, 3}).cast<float>();
  const auto moved = [&](int x, int y) { return green.block(x, y, side - 2, side - 2); };
  const float detail =
      (4 * moved(1, 1) - moved(0, 1) - moved(2, 1) - moved(1, 0) - moved(1, 2)).abs().mean();
  return detail / ((green - green.mean()).abs().mean() + 5);
}

StainCorrection::StainCorrection() : is_identity_(true) {}

StainCorrection::StainCorrection(std::span<const Picture> patches) {
  Histograms counts = Histograms::Zero();
  for (const Picture& patch : patches) count_bytes(patch, counts);
  for (int channel = 0; channel < 3; ++channel) {
    const float white = std::max(percentile(counts, channel, 0.995), 32.F);
    // The offset bounds the density of black.
    densities_.row(channel) =
        -((Eigen::Array<float, 1, 256>::LinSpaced(0, UINT8_MAX) / white + 0.02F) / 1.02F).log();
  }
  Eigen::Matrix3d moments = Eigen::Matrix3d::Zero();
  double stained = 0;
  for (const Picture& patch : patches) {
    for (size_t i = 0; i < patch.bytes.size(); i += 3) {
      const uint8_t* pixel = &patch.bytes[i];
      const Eigen::Vector3d density(densities_(0, pixel[0]), densities_(1, pixel[1]),
                                    densities_(2, pixel[2]));
      const bool is_glass = density.sum() < 0.3;
      const bool is_black = pixel[0] + pixel[1] + pixel[2] < 30;
      if (is_glass || is_black) continue;
      moments += density * density.transpose();
      ++stained;
    }
  }
  if (stained == 0) return;
  const Eigen::Matrix3d own = regularised(moments / stained);
  const Eigen::Matrix3d root = stats::matrix_sqrt(own);
  const Eigen::Matrix3d inverse_root = stats::matrix_inverse_sqrt(own);
  const Eigen::Matrix3d middle = stats::matrix_sqrt(root * regularised(typical_moments()) * root);
  mixing_ = (inverse_root * middle * inverse_root).cast<float>();
}

void StainCorrection::apply(std::span<const uint8_t> bytes, std::span<float> values) const {
  auto result = Eigen::ArrayXf::Map(values.data(), std::ssize(values));
  if (is_identity_) {
    result = Eigen::ArrayX<uint8_t>::Map(bytes.data(), result.size()).cast<float>() / UINT8_MAX;
    return;
  }
  for (size_t i = 0; i < bytes.size(); i += 3) {
    Eigen::Vector3f::Map(&values[i]) =
        mixing_ * Eigen::Vector3f(densities_(0, bytes[i]), densities_(1, bytes[i + 1]),
                                  densities_(2, bytes[i + 2]));
  }
  result = (kWhite * (-result).exp()).min(1);
}

void StainCorrection::apply_to_statistics(std::span<float> statistics) const {
  // A column for each statistic, and a row for each channel.
  auto colours =
      Eigen::Array<float, 3, kColourStatistics / 3, Eigen::RowMajor>::Map(statistics.data());
  colours.col(1) = colours.col(0) - colours.col(1);
  const Eigen::Array<uint8_t, 3, kColourStatistics / 3> bytes =
      colours.round().max(0).min(UINT8_MAX).cast<uint8_t>();
  Eigen::Array<float, 3, kColourStatistics / 3> corrected;
  apply({bytes.data(), kColourStatistics}, {corrected.data(), kColourStatistics});
  colours = UINT8_MAX * corrected;
  colours.col(1) = colours.col(0) - colours.col(1);
}

}  // namespace tissueformer::histology
