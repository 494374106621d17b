#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/float_matrix.h"
#include "expression/gene_statistics.h"
#include "regions/model/ood_reference.h"

// Out-of-distribution (OOD) detection by the distance to the k-th nearest training example (Sun et
// al. 2022, ICML). The features, the alignment and the threshold are our own. Outputs call the
// score "novelty". Constants are in tuning.h.

namespace tissueformer::regions {

/// For each cell, with z its neighbourhood's mean on spatial components of the section and the
/// reference together,
///
///     score = d_k(z - b) / (margin x Q).
///
/// d_k is the distance to the k-th nearest reference point. b allows for the section's batch
/// effect: it lies within a bounded distance of 0, or of the offset of a training section. Q is a
/// high quantile of d_k over the reference's own points, each measured against those of other
/// sections. Above 1, a cell is out of distribution. The order of the cells changes no score.
///
/// Centring hides two things, so with a centred model they raise the scores of a whole section: a z
/// that varies far less than in any training section, as in a single region, and a mean far beyond
/// theirs, as in another organ.
std::vector<float> ood_scores(const OodReference& reference,
                              const expression::GeneStatistics& statistics, const Tissue& tissue,
                              const ModelConfig& config);

/// Where the score is above 1, moves a row of probabilities p towards equal shares of the K
/// classes: w p + (1 - w) / K. The weight w falls with a power of the score.
void discount_out_of_distribution(std::span<const float> scores,
                                  Eigen::Map<FloatMatrix> probabilities);

}  // namespace tissueformer::regions
