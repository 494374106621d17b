#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "data/amounts.h"
#include "data/column.h"
#include "data/genes.h"
#include "data/matrix.h"
#include "data/neighbours.h"
#include "runtime/ranks.h"

namespace tissueformer {

/// The cells of one section that hold values, ready for a model. Copies share memory.
struct Tissue {
  /// The input and section, for messages.
  std::string name;
  /// Each cell's row in the dataset.
  Rows rows;
  /// Empty unless `has_values`.
  Matrix matrix;
  /// Which processes of an MPI job load it. Models leave this to shared_work.h.
  ranks::Placement placement;
  ValueScale scale = ValueScale::kCounts;
  std::shared_ptr<const GeneMatch> genes;
  /// If not empty, a factor for each gene's amounts.
  std::vector<float> gains;
  /// Null without positions.
  std::shared_ptr<const NeighbourIndex> neighbours;
  /// Numbers that are known of each row of the dataset, such as its depth; null if none is used.
  std::shared_ptr<const std::vector<Column::Reals>> covariates;

  int64_t size() const { return std::ssize(rows); }
  /// This process can read the cells' values. Their rows and positions are known to all.
  bool has_values() const { return placement.is_loaded(); }

  /// These cells alone, as if the others had been cut away.
  Tissue subset(std::span<const int32_t> cells) const;
  /// The cells sorted by position, an order that does not depend on that of the rows.
  std::vector<int32_t> by_position() const;
};

/// first, first + 1, ..., first + count - 1.
std::vector<int32_t> cell_range(int64_t count, int64_t first = 0);

/// A flag for each row of a dataset.
using RowMask = std::vector<bool>;

/// The parts of the tissues whose rows are flagged, leaving out tissues with none.
std::vector<Tissue> select_rows(std::span<const Tissue> tissues, const RowMask& mask);

/// Reads a tissue's cells over the matched genes, with any log undone and repeated genes summed.
/// Genes come in increasing order, so the order of the file's columns leaves no trace.
class CellReader {
 public:
  explicit CellReader(const Tissue& tissue);
  /// Valid until the next call.
  const SparseRow& read(int64_t cell);
  /// Faster, for what does not depend on the genes' order.
  const SparseRow& read_unordered(int64_t cell);

 private:
  const Tissue* tissue_;
  SparseRow row_;
  SparseRow ordered_;
  /// Where each gene was last put, counting through all the cells read.
  std::vector<int64_t> places_;
  int64_t next_place_ = 1;
  /// A bit for each gene of the cell that is being ordered.
  std::vector<uint64_t> touched_;
};

}  // namespace tissueformer
