#include "regions/model/completion.h"

#include <algorithm>
#include <cmath>

#include "data/shared_work.h"
#include "regions/model/kernel_regression.h"
#include "regions/model/tuning.h"
#include "runtime/checksum.h"
#include "runtime/random.h"

namespace tissueformer::regions {
namespace {

// Positions are compared as floats, since files may hold them in either precision.
std::array<float, 3> rounded_position(const Tissue& tissue, int32_t cell) {
  const auto [x, y, z] = tissue.neighbours->point(cell);
  return {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)};
}

// A section's cells in an order, and a checksum of which genes each detects and where it lies.
// Normalising changes neither.
struct SectionIdentity {
  SectionIdentity(const Tissue& tissue, Completion completion) : cells(cell_range(tissue.size())) {
    CellReader reader(tissue);
    if (completion == Completion::kKriging) {
      std::vector<std::pair<std::array<float, 3>, uint32_t>> keys;
      for (const int32_t cell : cells) {
        keys.emplace_back(rounded_position(tissue, cell),
                          StoredCrc32().add(reader.read(cell).columns).value());
      }
      std::ranges::stable_sort(cells, {}, [&](int32_t cell) { return keys[cell]; });
    }
    StoredCrc32 sum;
    for (const int32_t cell : cells)
      sum.add(reader.read(cell).columns).add(rounded_position(tissue, cell));
    checksum = sum.value();
  }

  std::vector<int32_t> cells;
  uint32_t checksum = 0;
};

std::vector<KnownLabel> known_labels_of(const expression::LabelledTissues& data,
                                        const Tissue& tissue) {
  const SectionIdentity identity(tissue, Completion::kKriging);
  std::vector<KnownLabel> all;
  for (int32_t place = 0; place < tissue.size(); ++place) {
    const int32_t label = data.label(tissue, identity.cells[place]);
    if (label < 0) continue;
    all.push_back({.section_checksum = identity.checksum,
                   .section_cells = tissue.size(),
                   .cell = place,
                   .label = label});
  }
  std::vector<KnownLabel> kept;
  for (const int32_t i : Random({}).sample(std::ssize(all), tuning::kMostKnownLabels))
    kept.push_back(all[i]);
  for (KnownLabel& known : kept)
    known.kept_share = static_cast<double>(kept.size()) / static_cast<double>(all.size());
  return kept;
}

}  // namespace

std::vector<KnownLabel> keep_known_labels(const expression::LabelledTissues& data) {
  std::vector<KnownLabel> all;
  for (const Tissue& tissue : data.tissues) {
    const auto labelled = std::ssize(data.labelled_cells(tissue));
    if (labelled == 0 || 5 * labelled > 4 * tissue.size()) continue;
    std::ranges::copy(computed_once(tissue, [&] { return known_labels_of(data, tissue); }),
                      std::back_inserter(all));
  }
  return all;
}

std::vector<KnownLabel> known_labels_in(std::span<const KnownLabel> all, Completion completion,
                                        const Tissue& tissue) {
  std::vector<KnownLabel> own;
  std::ranges::copy_if(all, std::back_inserter(own), [&](const KnownLabel& known) {
    return known.section_cells == tissue.size();
  });
  if (own.empty()) return own;
  const SectionIdentity identity(tissue, completion);
  std::erase_if(
      own, [&](const KnownLabel& known) { return known.section_checksum != identity.checksum; });
  for (KnownLabel& known : own) known.cell = identity.cells[known.cell];
  return own;
}

FloatMatrix krige_labels(std::span<const KnownLabel> known, const NeighbourIndex& index,
                         std::span<const int32_t> seeds,
                         const Eigen::Ref<const FloatMatrix>& probabilities) {
  constexpr float kLeastProbability = 1e-3F;
  const double unit = index.typical_radius(tuning::kCompletionGroupSize, index.kind(0));
  std::vector<int32_t> anchors;
  for (const KnownLabel& one : known) anchors.push_back(one.cell);
  FloatMatrix errors = -probabilities(anchors, Eigen::placeholders::all);
  for (int64_t i = 0; i < errors.rows(); ++i) errors(i, known[i].label) += 1;

  FloatMatrix completed = probabilities(seeds, Eigen::placeholders::all) +
                          regress_in_space(index, anchors, errors.cast<double>(), seeds,
                                           tuning::kKernelLength * unit, tuning::kKernelRidge);
  completed = completed.cwiseMax(kLeastProbability / static_cast<float>(completed.cols()));
  for (auto row : completed.rowwise()) row /= row.sum();
  return completed;
}

}  // namespace tissueformer::regions
