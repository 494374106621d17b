#include "expression/labelled.h"

#include <map>

#include "expression/tuning.h"
#include "runtime/random.h"
#include "stats/splits.h"

namespace tissueformer::expression {

int32_t LabelledTissues::commonest_label() const {
  const std::vector<int64_t> sizes = labels.level_sizes();
  return static_cast<int32_t>(std::ranges::max_element(sizes) - sizes.begin());
}

std::vector<int32_t> LabelledTissues::labelled_cells(const Tissue& tissue) const {
  std::vector<int32_t> cells;
  for (int32_t cell = 0; cell < tissue.size(); ++cell) {
    if (label(tissue, cell) >= 0) cells.push_back(cell);
  }
  return cells;
}

std::vector<std::vector<int32_t>> LabelledTissues::sample_labelled(int64_t most,
                                                                   int64_t seed) const {
  const auto chosen = Random({seed}).sample(labelled_count(), most);
  std::vector<std::vector<int32_t>> samples;
  auto next = chosen.begin();
  int64_t position = 0;
  for (const Tissue& tissue : tissues) {
    auto& sample = samples.emplace_back();
    for (const int32_t cell : labelled_cells(tissue)) {
      if (next != chosen.end() && *next == position) {
        sample.push_back(cell);
        ++next;
      }
      ++position;
    }
  }
  return samples;
}

std::vector<double> LabelledTissues::cell_weights() const {
  const auto donor_of = [&](int32_t section) {
    return donors ? donors->codes[tissues[section].rows.front()] : section;
  };
  std::map<int32_t, double> cells;
  for (int32_t section = 0; section < std::ssize(tissues); ++section)
    cells[donor_of(section)] += static_cast<double>(tissues[section].size());
  std::vector<double> weights;
  for (int32_t section = 0; section < std::ssize(tissues); ++section)
    weights.push_back(1 / (cells[donor_of(section)] + tuning::kCellsAtHalfDonorWeight));
  return weights;
}

LabelledTissues LabelledTissues::select(const RowMask& rows) const {
  auto parts = select_rows(tissues, rows);
  Factor own_labels = stats::restricted_to(labels, parts);
  return {.genes = genes,
          .gene_aliases = gene_aliases,
          .tissues = std::move(parts),
          .labels = std::move(own_labels),
          .donors = donors,
          .queries = queries};
}

}  // namespace tissueformer::expression
