#include "regions/linear/self_training.h"

#include <algorithm>

#include "regions/linear/component_space.h"
#include "regions/linear/tuning.h"
#include "runtime/random.h"
#include "stats/models/discriminant.h"

namespace tissueformer::regions {
namespace {

// Whether most labelled cells have a labelled nearest neighbour, as in a stroke.
bool lie_in_patches(const expression::LabelledTissues& data) {
  int64_t accompanied = 0;
  std::vector<int32_t> near;
  for (const Tissue& tissue : data.tissues) {
    for (const int32_t cell : data.labelled_cells(tissue)) {
      tissue.neighbours->nearest(cell, 2, near);
      accompanied += data.label(tissue, near.back()) >= 0 ? 1 : 0;
    }
  }
  return 2 * accompanied > data.labelled_count();
}

// The labelled cells of a section, and a sample of the others.
struct TrainedSection {
  Rows rows;
  FloatMatrix pools;
  // Those rows x classes.
  FloatMatrix memberships;
};

std::vector<TrainedSection> sample_sections(const expression::LabelledTissues& data,
                                            const ComponentSpace& space, int64_t group_size,
                                            int64_t seed) {
  const int64_t each = tuning::kSelfTrainedCells / std::ssize(space.sections()) + 1;
  std::vector<TrainedSection> all;
  for (const ComponentSpace::Section& section : space.sections()) {
    const Tissue& tissue = *section.tissue;
    std::vector<int32_t> cells;
    std::ranges::set_union(data.labelled_cells(tissue), Random({seed}).sample(tissue.size(), each),
                           std::back_inserter(cells));
    TrainedSection& own = all.emplace_back();
    for (const int32_t cell : cells) own.rows.push_back(tissue.rows[cell]);
    own.pools = space.pools(section, cells, group_size);
    own.memberships.setZero(std::ssize(cells), data.class_count());
  }
  return all;
}

// Returns how many of them the memberships had favoured.
int64_t restore_given_labels(const Factor& labels, std::vector<TrainedSection>& sections) {
  int64_t favoured = 0;
  for (auto& [rows, pools, memberships] : sections) {
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      const int32_t label = labels.codes[rows[i]];
      if (label < 0) continue;
      favoured += memberships(i, label) == memberships.row(i).maxCoeff() ? 1 : 0;
      memberships.row(i).setZero();
      memberships(i, label) = 1;
    }
  }
  return favoured;
}

// Fits the sections' offsets and a discriminant to the memberships, and then updates those.
void refine_memberships(const ComponentSpace& space, double shrinkage,
                        std::vector<TrainedSection>& sections) {
  const FloatMatrix components = space.components();
  const int64_t classes = sections.front().memberships.cols();
  expression::TokenSums sums(components.rows(), classes, std::ssize(sections));
  int64_t rows = 0;
  for (int64_t s = 0; s < std::ssize(sections); ++s) {
    const auto& [own_rows, pools, memberships] = sections[s];
    sums.add(s, (pools.leftCols(components.rows()).transpose() * memberships).cast<double>(),
             memberships.colwise().sum().cast<double>());
    rows += pools.rows();
  }
  const auto offsets = expression::fit_batch_effects(sums).offsets;
  const Eigen::VectorXf mean = space.basis().transpose() * space.token_means();

  FloatMatrix features(rows, sections.front().pools.cols());
  FloatMatrix memberships(rows, classes);
  int64_t first = 0;
  for (size_t s = 0; s < sections.size(); ++s) {
    const int64_t count = sections[s].pools.rows();
    features.middleRows(first, count) =
        linear_features(sections[s].pools, mean + offsets[s], components);
    memberships.middleRows(first, count) = sections[s].memberships;
    first += count;
  }
  const auto classifier = stats::fit_discriminant(features, memberships, shrinkage);
  memberships = stats::softmax_rows(tuning::kDiscriminantScale * classifier.logits(features));
  first = 0;
  for (TrainedSection& section : sections) {
    section.memberships = memberships.middleRows(first, section.pools.rows());
    first += section.pools.rows();
  }
}

}  // namespace

bool has_sparse_labels(const expression::LabelledTissues& data) {
  double cells = 0;
  for (const Tissue& tissue : data.tissues) {
    if (!data.labelled_cells(tissue).empty()) cells += static_cast<double>(tissue.size());
  }
  const int64_t labelled = data.labelled_count();
  if (static_cast<double>(labelled) >= tuning::kLargestSparseShare * cells) return false;
  const int64_t per_class = labelled / data.class_count();
  return per_class <= tuning::kMostScatteredPerClass ||
         (per_class <= tuning::kMostDrawnPerClass && lie_in_patches(data));
}

std::optional<Factor> self_trained_labels(const expression::LabelledTissues& data,
                                          int64_t group_size, int64_t seed) {
  const ComponentSpace space(data, expression::measure_genes(data));
  std::vector<TrainedSection> sections = sample_sections(data, space, group_size, seed);
  int64_t favoured = restore_given_labels(data.labels, sections);
  for (int round = 0; round < tuning::kSelfTrainingRounds; ++round) {
    refine_memberships(space, round == 0 ? tuning::kFirstShrinkage : tuning::kDiscriminantShrinkage,
                       sections);
    favoured = restore_given_labels(data.labels, sections);
  }
  const auto given = static_cast<double>(data.labelled_count());
  if (static_cast<double>(favoured) < tuning::kLeastAgreement * given) return {};
  Factor labels = data.labels;
  for (const TrainedSection& section : sections) {
    for (int64_t i = 0; i < std::ssize(section.rows); ++i)
      section.memberships.row(i).maxCoeff(&labels.codes[section.rows[i]]);
  }
  return labels;
}

}  // namespace tissueformer::regions
