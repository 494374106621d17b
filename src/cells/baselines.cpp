#include "cells/baselines.h"

#include <algorithm>
#include <array>

#include "cells/section_shift.h"
#include "cells/tokenizer.h"
#include "runtime/console.h"
#include "runtime/random.h"
#include "runtime/threads.h"
#include "stats/logistic.h"
#include "stats/splits.h"

namespace tissueformer {
namespace {

constexpr std::array kPenalties = {10., 3., 1., 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 1e-4};
constexpr float kTuningTolerance = 1e-3F;
constexpr int64_t kInnerFolds = 3;
// Neighbouring groups are nearly the same, so a sample of them loses little.
constexpr int64_t kMostTrainingCells = 60'000;
constexpr int64_t kMostTrainingValues = 64'000'000;
constexpr int64_t kTuningCells = 8000;
constexpr int64_t kTestValuesPerBlock = 8'000'000;

struct Method {
  const char* name;
  int64_t group_size;
  /// Which of the scales it sees.
  int64_t first_scale;
  int64_t scale_count;
};

// The means of the selected genes over each scale's nearest cells, side by side.
class NeighbourMeans {
 public:
  NeighbourMeans(const GeneStatistics& statistics, const Tissue& tissue,
                 std::span<const int64_t> scales)
      : index_(*tissue.neighbours),
        scales_(scales),
        tokens_(value_tokens(statistics, tissue, cell_range(tissue.size()))) {
    std::vector<int32_t> column_of(statistics.size());
    for (int64_t gene = 0; gene < statistics.size(); ++gene) {
      column_of[gene] = static_cast<int32_t>(genes_);
      genes_ += statistics.selected[gene] != 0 ? 1 : 0;
    }
    for (int32_t& gene : tokens_.indices) gene = column_of[gene];
  }

  Eigen::RowVectorXf section_mean() const {
    Eigen::RowVectorXd sums = Eigen::RowVectorXd::Zero(genes_);
    for (int64_t cell = 0; cell < tokens_.rows(); ++cell) {
      add_tokens(tokens_, cell, std::span(sums.data(), genes_));
    }
    return (sums / tokens_.rows()).cast<float>().replicate(1, std::ssize(scales_));
  }

  void fill(std::span<const int32_t> cells, Eigen::Ref<Features> rows) const {
    parallel_for(std::ssize(cells), 256, [&](int64_t begin, int64_t end) {
      std::vector<int32_t> near;
      Eigen::RowVectorXd sums(genes_);
      for (int64_t row = begin; row < end; ++row) {
        index_.nearest(cells[row], scales_.back(), near);
        sums.setZero();
        int64_t added = 0;
        for (int64_t scale = 0; scale < std::ssize(scales_); ++scale) {
          for (; added < std::min(scales_[scale], std::ssize(near)); ++added) {
            add_tokens(tokens_, near[added], std::span(sums.data(), genes_));
          }
          rows.row(row).segment(scale * genes_, genes_) = (sums / added).cast<float>();
        }
      }
    });
  }

 private:
  const NeighbourIndex& index_;
  std::span<const int64_t> scales_;
  SparseRows tokens_;
  int64_t genes_ = 0;
};

struct Examples {
  Features x;
  std::vector<int32_t> labels;
  Rows rows;
  std::vector<int32_t> sections;
  /// One row a section.
  Features section_means;
};

Examples sample_examples(const LabelledTissues& data, const GeneStatistics& statistics,
                         std::span<const int64_t> scales, int64_t width, int64_t seed) {
  const int64_t count =
      std::min({data.labelled_count(), kMostTrainingCells, kMostTrainingValues / width});
  const auto samples = data.sample_labelled(count, seed);
  Examples examples;
  examples.x.resize(count, width);
  examples.section_means.setZero(std::ssize(samples), width);
  for (int32_t s = 0; s < std::ssize(samples); ++s) {
    if (samples[s].empty()) continue;
    const Tissue& tissue = data.tissues[s];
    const NeighbourMeans means(statistics, tissue, scales);
    means.fill(samples[s],
               examples.x.middleRows(std::ssize(examples.rows), std::ssize(samples[s])));
    examples.section_means.row(s) = means.section_mean();
    for (const int32_t cell : samples[s]) {
      examples.labels.push_back(data.label(tissue, cell));
      examples.rows.push_back(tissue.rows[cell]);
      examples.sections.push_back(s);
    }
  }
  return examples;
}

// One method, with or without centring.
class Classifier {
 public:
  Classifier(const Examples& examples, std::span<const int32_t> chosen, const Method& method,
             int64_t genes, bool centred, int64_t classes)
      : columns_(Eigen::seqN(method.first_scale * genes, method.scale_count * genes)),
        centred_(centred),
        regression_(standardise(gather(examples, chosen)), labels_of(examples, chosen), classes) {}

  LogisticRegression& regression() { return regression_; }

  // This method's columns of some examples, centred if it centres.
  Features gather(const Examples& examples, std::span<const int32_t> chosen) const {
    Features x = examples.x(chosen, columns_);
    for (int64_t row = 0; centred_ && row < x.rows(); ++row) {
      x.row(row) -= examples.section_means(examples.sections[chosen[row]], columns_);
    }
    return x;
  }

  std::vector<int32_t> predict(const Features& gathered) const {
    return regression_.predict((gathered.rowwise() - mean_).array().rowwise() * scale_);
  }

 private:
  Features standardise(Features x) {
    // Eigen would walk down each column of these row-major data.
    const Eigen::RowVectorXf average =
        Eigen::RowVectorXf::Constant(x.rows(), 1 / static_cast<float>(x.rows()));
    mean_ = average * x;
    x.rowwise() -= mean_;
    scale_.setConstant(x.cols(), 1e-8F);
    for (const auto row : x.rowwise()) scale_ += row.array().square() * average[0];
    scale_ = scale_.rsqrt();
    x.array().rowwise() *= scale_;
    return x;
  }

  static std::vector<int32_t> labels_of(const Examples& examples, std::span<const int32_t> chosen) {
    std::vector<int32_t> labels;
    for (const int32_t i : chosen) labels.push_back(examples.labels[i]);
    return labels;
  }

  Eigen::ArithmeticSequence<Eigen::Index, Eigen::Index> columns_;
  bool centred_;
  Eigen::RowVectorXf mean_;
  Eigen::Array<float, 1, Eigen::Dynamic> scale_;
  LogisticRegression regression_;
};

struct InnerFold {
  std::vector<int32_t> training;
  std::vector<int32_t> held_out;
};

std::vector<InnerFold> inner_folds(const LabelledTissues& data, const Examples& examples,
                                   int64_t seed) {
  const auto units = independent_units(data.tissues, data.labels, data.donors, seed);
  if (units.empty()) return {};
  const auto sample = Random({seed}).sample(examples.x.rows(), kTuningCells);
  std::vector<InnerFold> folds;
  for (const Split& split :
       cross_validation(units.front().parts, data.labels, {}, kInnerFolds, seed)) {
    InnerFold fold;
    for (const int32_t i : sample)
      (split.held_out[examples.rows[i]] ? fold.held_out : fold.training).push_back(i);
    if (!fold.training.empty() && !fold.held_out.empty()) folds.push_back(std::move(fold));
  }
  return folds;
}

// Follows the penalties downwards until accuracy has passed its peak.
void tune(const Examples& examples, std::span<const InnerFold> folds, const Method& method,
          int64_t genes, BaselineResult& best) {
  int64_t best_correct = -1;
  size_t first_penalty = 0;
  for (const bool centred : {false, true}) {
    // Within one section, centring changes nothing that could be validated.
    if (centred && examples.section_means.rows() == 1) break;
    std::vector<Classifier> classifiers;
    for (const InnerFold& fold : folds) {
      classifiers.emplace_back(examples, fold.training, method, genes, centred,
                               best.confusion.classes());
    }
    std::vector<Features> held_out;
    for (size_t f = 0; f < folds.size(); ++f)
      held_out.push_back(classifiers[f].gather(examples, folds[f].held_out));
    int64_t peak = 0;
    int falls = 0;
    for (size_t p = first_penalty; p < kPenalties.size() && falls < 2 && !folds.empty(); ++p) {
      int64_t correct = 0;
      for (size_t f = 0; f < folds.size(); ++f) {
        classifiers[f].regression().fit(kPenalties[p], kTuningTolerance);
        const auto predicted = classifiers[f].predict(held_out[f]);
        for (size_t i = 0; i < predicted.size(); ++i) {
          correct += predicted[i] == examples.labels[folds[f].held_out[i]] ? 1 : 0;
        }
      }
      // The strongest penalties all predict the commonest class, and their order is noise.
      falls = correct < peak && kPenalties[p] < 1 ? falls + 1 : 0;
      peak = std::max(peak, correct);
      if (correct > best_correct) {
        best_correct = correct;
        best.penalty = kPenalties[p];
        best.centred = centred;
        // Centring will not move the best penalty far.
        first_penalty = std::max<size_t>(p, 2) - 2;
      }
    }
  }
}

}  // namespace

std::vector<BaselineResult> score_baselines(const LabelledTissues& training,
                                            const LabelledTissues& test, int64_t group_size,
                                            int64_t seed) {
  const std::array<int64_t, 4> scales = {1, block_count(group_size, 4), group_size, 4 * group_size};
  const std::array<Method, 3> methods = {{{"logistic_single_cell", 1, 0, 1},
                                          {"logistic_pseudobulk", group_size, 2, 1},
                                          {"logistic_multiscale", group_size, 0, 4}}};
  const GeneStatistics statistics = measure_genes(training);
  const int64_t genes = std::ranges::count(statistics.selected, 1);
  const int64_t width = genes * std::ssize(scales);
  Progress progress("fitting baselines", width + 2 * genes);
  Examples examples = sample_examples(training, statistics, scales, width, seed);
  const auto folds = inner_folds(training, examples, seed);

  std::vector<BaselineResult> results;
  std::vector<Classifier> classifiers;
  for (const Method& method : methods) {
    BaselineResult& result =
        results.emplace_back(method.name, method.group_size, Confusion(training.class_count()), 1);
    tune(examples, folds, method, genes, result);
    Classifier& classifier =
        classifiers.emplace_back(examples, cell_range(examples.x.rows()), method, genes,
                                 result.centred, training.class_count());
    classifier.regression().fit(result.penalty);
    classifier.regression().drop_data();
    progress.advance(method.scale_count * genes);
  }

  for (const Tissue& tissue : test.tissues) {
    const NeighbourMeans means(statistics, tissue, scales);
    const auto cells = test.labelled_cells(tissue);
    examples.section_means = means.section_mean();
    const int64_t block = block_count(kTestValuesPerBlock, width);
    for (int64_t first = 0; first < std::ssize(cells); first += block) {
      const auto some = std::span(cells).subspan(first, std::min(block, std::ssize(cells) - first));
      examples.x.resize(std::ssize(some), width);
      examples.sections.assign(some.size(), 0);
      means.fill(some, examples.x);
      const auto all = cell_range(std::ssize(some));
      parallel_each(std::ssize(classifiers), [&](int64_t m) {
        const auto predicted = classifiers[m].predict(classifiers[m].gather(examples, all));
        for (size_t i = 0; i < some.size(); ++i) {
          results[m].confusion.add(test.label(tissue, some[i]), predicted[i]);
        }
      });
    }
  }
  return results;
}

}  // namespace tissueformer
