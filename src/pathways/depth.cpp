#include "pathways/depth.h"

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stats/quantiles.h"

namespace tissueformer {
namespace {

constexpr QcLimits kUsualLimits = {500, 200, 0.15};
// The largest imaging panels have about 6,000 genes.
constexpr int64_t kMostPanelGenes = 7000;
// A Visium slide has fewer spots. Most of them may be empty, if it is unfiltered.
constexpr int64_t kMostVisiumSpots = 15'000;

// A few runs of rows touch few chunks of a compressed file.
Rows sample_rows(const Layout& layout) {
  constexpr int64_t kRuns = 16;
  constexpr size_t kRowsPerRun = 32;
  const int64_t count = std::ssize(layout.status);
  Rows rows;
  for (int64_t run = 0; run < kRuns; ++run) {
    const size_t full = rows.size() + kRowsPerRun;
    for (int64_t row = count * run / kRuns; row < count * (run + 1) / kRuns && rows.size() < full;
         ++row) {
      if (layout.status[row] == RowStatus::kUsed) rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace

double count_unit(std::span<const double> amounts, ValueScale scale) {
  if (scale == ValueScale::kCounts || scale == ValueScale::kScaled || amounts.empty()) return 1;
  const auto values = Eigen::ArrayXd::Map(amounts.data(), std::ssize(amounts));
  const double unit = values.minCoeff();
  const Eigen::ArrayXd multiples = (values / unit).min(20);
  const bool whole = (multiples - multiples.round()).abs().maxCoeff() < 0.05;
  return whole && unit > 0 ? unit : 1;
}

bool is_panel(const Dataset::Input& input) {
  return input.var.front().column.size() <= kMostPanelGenes;
}

Depth::Depth(const Dataset::Input& input) {
  const Matrix sample = input.source->matrix(input.matrix_key, sample_rows(input.layout));
  std::vector<double> depths;
  SparseRow row;
  for (int64_t i = 0; i < sample.rows(); ++i) {
    sample.read_row(i, row);
    to_amounts(row.values, input.scale);
    const double total = std::reduce(row.values.begin(), row.values.end());
    if (total > 0) depths.push_back(total / count_unit(row.values, input.scale));
  }

  if (depths.empty()) return;
  mean = std::reduce(depths.begin(), depths.end()) / static_cast<double>(depths.size());
  median = quantile(depths, 0.5);
  const bool many = std::ranges::any_of(input.layout.sections, [](const Section& section) {
    return std::ssize(section.rows) > kMostVisiumSpots;
  });
  is_shallow =
      !is_panel(input) && (many ? median : quantile(depths, 0.9)) < kUsualLimits.min_counts;
}

QcLimits choose_limits(const Dataset& dataset, const QcOptions& options, bool leniently) {
  const auto has_counts = [](const Dataset::Input& input) {
    return input.scale != ValueScale::kScaled;
  };
  if (!options.qc || std::ranges::none_of(dataset.inputs(), has_counts)) return {};
  std::vector<double> medians;
  size_t small = 0;
  for (const Dataset::Input& input : dataset.inputs()) {
    const Depth depth(input);
    medians.push_back(depth.median);
    small += is_panel(input) || depth.is_shallow ? 1 : 0;
  }
  QcLimits limits = kUsualLimits;
  if (leniently || 2 * small > medians.size()) {
    limits.min_counts =
        std::clamp<int64_t>(std::lround(median(medians) / 10), 1, leniently ? 100 : 10);
    limits.min_genes = std::clamp<int64_t>(limits.min_counts / 2, 1, 5);
    // Among a few counts, the mitochondrial share is chance.
    if (!leniently) limits.max_mito = 1;
  }
  return {options.min_counts.value_or(limits.min_counts),
          options.min_genes.value_or(limits.min_genes), options.max_mito.value_or(limits.max_mito)};
}

}  // namespace tissueformer
