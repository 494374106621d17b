#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "data/genes.h"
#include "data/input_options.h"
#include "data/layout.h"
#include "data/source.h"
#include "data/tissue.h"
#include "data/value_scale.h"

namespace tissueformer {

/// The inputs of a run, with their rows numbered through in order.
class Dataset {
 public:
  struct Input {
    std::shared_ptr<const Source> source;
    std::string short_name;
    int64_t first_row = 0;
    std::string matrix_key;
    Table var;
    ValueScale scale = ValueScale::kCounts;
    Layout layout;
    std::shared_ptr<const GeneMatch> genes;
  };

  /// Reads everything but the matrices, and prints what it found.
  Dataset(const Sources& sources, const InputOptions& options, GeneRules gene_rules);

  const std::vector<Input>& inputs() const { return inputs_; }
  int64_t row_count() const { return row_count_; }

  /// An obs column that every input must have. `option` is the one that named it.
  Factor factor(const std::string& column, std::string_view option) const;
  /// Nothing if no input names its donors. An input or row without one is a donor of its own.
  std::optional<Factor> donors() const;
  std::optional<Factor> samples() const;
  Factor sections() const;
  std::vector<PlacedSection> placed_sections() const;

  /// The genes that all inputs and `queries` have. Queries, which may be among the inputs, can be
  /// of other platforms, and so may share only a few.
  GenePanel shared_genes(std::span<const std::shared_ptr<const Source>> queries) const;
  /// Chooses the genes that tissues are read over, prints how they match, and refuses an input
  /// that lacks too many. `whose` is such as "the model's".
  void use_genes(const GenePanel& panel, std::string_view whose);

  /// Reads the matrices a few sections at a time, and hands over each section that has a cell.
  void for_each_tissue(const std::function<void(const Tissue&)>& use);
  std::vector<Tissue> tissues();

  /// Complete once the tissues have been read.
  Factor row_status() const;
  /// Warns of rows that could not take part.
  void report_unused_rows() const;

 private:
  std::optional<Factor> units(const std::function<std::string(const Input&)>& column_of) const;
  std::optional<Tissue> make_tissue(Input& input, const Section& section, Matrix matrix) const;

  std::vector<Input> inputs_;
  int64_t row_count_ = 0;
  GeneRules gene_rules_;
  bool scale_given_;
};

}  // namespace tissueformer
