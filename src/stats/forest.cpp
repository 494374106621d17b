#include "stats/forest.h"

// Trees need no linear algebra, so Armadillo need not be linked.
#define ARMA_DONT_USE_WRAPPER
// Skips mlpack's umbrella header, which is slow to compile and has faults that GCC 15 rejects.
#define MLPACK_CORE_HPP
// clang-format off
#include <mlpack/prereqs.hpp>
#include <mlpack/core/util/log.hpp>
#include <mlpack/core/data/dataset_mapper.hpp>
#include <mlpack/core/math/random.hpp>
#include <mlpack/methods/decision_tree/decision_tree.hpp>
// clang-format on

#include <algorithm>

#include "runtime/console.h"
#include "runtime/random.h"
#include "runtime/threads.h"

namespace tissueformer {
namespace {

constexpr int64_t kTrees = 200;
constexpr size_t kSmallestLeaf = 2;
// mlpack counts the root as a level.
constexpr size_t kLevels = 16;

using GrownTree =
    mlpack::DecisionTree<mlpack::GiniGain, mlpack::BestBinaryNumericSplit,
                         mlpack::AllCategoricalSplit, mlpack::MultipleRandomDimensionSelect>;

RandomForest::Tree flattened(const GrownTree& root) {
  RandomForest::Tree tree;
  std::vector<const GrownTree*> order = {&root};
  for (size_t i = 0; i < order.size(); ++i) {
    const GrownTree& node = *order[i];
    // A split keeps its threshold in place of the probabilities.
    const arma::vec& values = node.ClassProbabilities();
    if (node.NumChildren() > 0) {
      tree.nodes.push_back({static_cast<int32_t>(node.SplitDimension()),
                            static_cast<float>(values[0]), static_cast<int32_t>(order.size())});
      order.insert(order.end(), {&node.Child(0), &node.Child(1)});
      continue;
    }
    tree.nodes.push_back({-1, 0, static_cast<int32_t>(tree.shares.rows())});
    for (int32_t label = 0; label < std::ssize(values); ++label) {
      if (values[label] > 0) tree.shares.add(label, static_cast<float>(values[label]));
    }
    tree.shares.end_row();
  }
  return tree;
}

}  // namespace

RandomForest::RandomForest(const Features& x, std::span<const int32_t> labels,
                           std::span<const float> class_weights, int64_t seed)
    : trees_(kTrees), classes_(std::ssize(class_weights)) {
  std::vector<double> weight_ends;
  double total = 0;
  for (const int32_t label : labels) weight_ends.push_back(total += class_weights[label]);
  parallel_each(kTrees, [&](int64_t number) {
    check_interrupt();
    Random random({seed, number});
    arma::fmat sample(x.cols(), x.rows());
    arma::Row<size_t> sample_labels(x.rows());
    for (int64_t i = 0; i < x.rows(); ++i) {
      const auto row =
          std::ranges::lower_bound(weight_ends, random.uniform(0, total)) - weight_ends.begin();
      std::copy_n(&x(row, 0), x.cols(), sample.colptr(i));
      sample_labels[i] = labels[row];
    }
    mlpack::RandGen().seed(random.bits());
    const mlpack::MultipleRandomDimensionSelect features(std::max<size_t>(x.cols() * 33 / 100, 1));
    trees_[number] = flattened(GrownTree(std::move(sample), std::move(sample_labels), classes_,
                                         kSmallestLeaf, 1e-7, kLevels, features));
  });
}

std::vector<int32_t> RandomForest::predict(const Features& x) const {
  std::vector<int32_t> labels(x.rows());
  parallel_for(x.rows(), 1024, [&](int64_t begin, int64_t end) {
    Features votes = Features::Zero(end - begin, classes_);
    for (const Tree& tree : trees_) {
      for (int64_t row = begin; row < end; ++row) {
        const Tree::Node* node = tree.nodes.data();
        while (node->feature >= 0)
          node = &tree.nodes[node->next + (x(row, node->feature) > node->threshold ? 1 : 0)];
        for (int64_t i = tree.shares.offsets[node->next]; i < tree.shares.offsets[node->next + 1];
             ++i) {
          votes(row - begin, tree.shares.indices[i]) += tree.shares.values[i];
        }
      }
    }
    for (int64_t row = begin; row < end; ++row) votes.row(row - begin).maxCoeff(&labels[row]);
  });
  return labels;
}

}  // namespace tissueformer
