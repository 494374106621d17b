#include "data/tissue.h"

#include <bit>
#include <numeric>
#include <utility>

namespace tissueformer {

Tissue Tissue::subset(std::span<const int32_t> cells) const {
  if (std::ssize(cells) == size()) return *this;
  Tissue part = *this;
  part.rows.clear();
  for (const int32_t cell : cells) part.rows.push_back(rows[cell]);
  part.matrix = matrix.select(Rows(cells.begin(), cells.end()));
  if (neighbours) part.neighbours = neighbours->subset(cells);
  return part;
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
    : tissue_(&tissue),
      amounts_(tissue.genes->present.size()),
      touched_(amounts_.size() / 64 + 1) {}

const SparseRow& CellReader::read(int64_t cell) {
  tissue_->matrix.read_row(cell, row_);
  if (tissue_->scale != ValueScale::kCounts) {
    for (double& value : row_.values) value = to_amount(value, tissue_->scale);
  }
  for (size_t i = 0; i < row_.columns.size(); ++i) {
    const int32_t gene = tissue_->genes->gene_of_column[row_.columns[i]];
    if (gene < 0) continue;
    amounts_[gene] += row_.values[i];
    touched_[gene / 64] |= uint64_t{1} << static_cast<unsigned>(gene % 64);
  }
  size_t count = 0;
  for (size_t word = 0; word < touched_.size(); ++word) {
    for (uint64_t bits = std::exchange(touched_[word], 0); bits != 0; bits &= bits - 1) {
      const auto gene = static_cast<int32_t>(word * 64 + std::countr_zero(bits));
      row_.columns[count] = gene;
      row_.values[count++] =
          std::exchange(amounts_[gene], 0) * (tissue_->gains.empty() ? 1 : tissue_->gains[gene]);
    }
  }
  row_.columns.resize(count);
  row_.values.resize(count);
  return row_;
}

}  // namespace tissueformer
