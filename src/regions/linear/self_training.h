#pragma once

#include <optional>

#include "data/column.h"
#include "expression/labelled.h"

// A few strokes show each class in one or two places only. The unlabelled cells show how it varies
// elsewhere, so they are given provisional labels before a model is fitted. Constants are in
// tuning.h.

namespace tissueformer::regions {

/// Whether the labels are a few strokes or scattered cells, among the sections that have any.
bool has_sparse_labels(const expression::LabelledTissues& data);

/// The labels, and those of a sample of the other cells of their sections. A linear discriminant on
/// pools of spatial components (component_space.h) is refined by expectation maximisation, in which
/// the given labels stay fixed (McLachlan 1975, Journal of the American Statistical Association).
/// Classes have equal priors, since how much of each was drawn says nothing of the tissue.
///
/// Nothing if the discriminant ends far from the given labels. They then follow something other
/// than the tissue's regions, as cell types do.
std::optional<Factor> self_trained_labels(const expression::LabelledTissues& data,
                                          int64_t group_size, int64_t seed);

}  // namespace tissueformer::regions
