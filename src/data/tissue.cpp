#include "data/tissue.h"

#include <bit>
#include <numeric>

namespace tissueformer {

Tissue Tissue::subset(std::span<const int32_t> cells) const {
  if (std::ssize(cells) == size() && std::ranges::is_sorted(cells)) return *this;
  Tissue part = *this;
  part.rows.clear();
  for (const int32_t cell : cells) part.rows.push_back(rows[cell]);
  if (has_values()) part.matrix = matrix.select(Rows(cells.begin(), cells.end()));
  if (neighbours) part.neighbours = neighbours->subset(cells);
  return part;
}

std::vector<int32_t> Tissue::by_position() const {
  std::vector<int32_t> cells = cell_range(size());
  std::ranges::stable_sort(cells, {}, [&](int32_t cell) { return neighbours->point(cell); });
  return cells;
}

std::vector<int32_t> cell_range(int64_t count, int64_t first) {
  std::vector<int32_t> cells(count);
  std::iota(cells.begin(), cells.end(), first);
  return cells;
}

std::vector<Tissue> select_rows(std::span<const Tissue> tissues, const RowMask& mask) {
  std::vector<Tissue> parts;
  for (const Tissue& tissue : tissues) {
    std::vector<int32_t> cells;
    for (int32_t cell = 0; cell < tissue.size(); ++cell) {
      if (mask[tissue.rows[cell]]) cells.push_back(cell);
    }
    if (!cells.empty()) parts.push_back(tissue.subset(cells));
  }
  return parts;
}

CellReader::CellReader(const Tissue& tissue)
    : tissue_(&tissue), places_(tissue.genes->present.size()), touched_(places_.size() / 64 + 1) {}

const SparseRow& CellReader::read_unordered(int64_t cell) {
  tissue_->matrix.read_row(cell, row_);
  to_amounts(row_.values, tissue_->scale);
  const std::span gene_of_column = tissue_->genes->gene_of_column;
  const std::span genes = row_.columns;
  const std::span amounts = row_.values;
  // A place that an earlier cell left behind is below `first`.
  const int64_t first = next_place_;
  int64_t count = 0;
  for (size_t i = 0; i < genes.size(); ++i) {
    const int32_t gene = gene_of_column[genes[i]];
    if (gene < 0) continue;
    if (places_[gene] >= first) {
      amounts[places_[gene] - first] += amounts[i];
      continue;
    }
    places_[gene] = first + count;
    genes[count] = gene;
    amounts[count] = amounts[i];
    ++count;
  }
  next_place_ += count;
  row_.columns.resize(count);
  row_.values.resize(count);
  if (!tissue_->gains.empty()) {
    for (int64_t i = 0; i < count; ++i) amounts[i] *= tissue_->gains[genes[i]];
  }
  return row_;
}

const SparseRow& CellReader::read(int64_t cell) {
  const int64_t first = next_place_;
  for (const int32_t gene : read_unordered(cell).columns)
    touched_[gene / 64] |= uint64_t{1} << static_cast<unsigned>(gene % 64);
  ordered_.columns.resize(row_.columns.size());
  ordered_.values.resize(row_.columns.size());
  size_t count = 0;
  for (size_t word = 0; word < touched_.size(); ++word) {
    for (uint64_t bits = touched_[word]; bits != 0; bits &= bits - 1) {
      const auto gene = static_cast<int32_t>(word * 64 + std::countr_zero(bits));
      ordered_.columns[count] = gene;
      ordered_.values[count] = row_.values[places_[gene] - first];
      ++count;
    }
    touched_[word] = 0;
  }
  return ordered_;
}

}  // namespace tissueformer
