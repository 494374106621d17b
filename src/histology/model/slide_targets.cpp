#include "histology/model/slide_targets.h"

#include <algorithm>
#include <charconv>

#include "expression/depth.h"
#include "pathways/methods/communication.h"
#include "pathways/methods/deconvolution.h"
#include "pathways/methods/registry.h"
#include "pathways/methods/scorer.h"
#include "pathways/priors/collections.h"
#include "pathways/priors/gene_finder.h"
#include "runtime/checksum.h"
#include "runtime/error.h"
#include "runtime/random.h"
#include "stats/spatial/moran.h"
#include "stats/spatial/spatial_weights.h"
#include "tissueformer/communicate.h"

namespace tissueformer::histology {
namespace {

// A table's weight in the loss, which its columns share.
constexpr float kTokenTableWeight = 1;
constexpr float kLinearHeadWeight = 0.5F;

// A set's sketch is the weighted sum of its genes' random sign vectors, scaled to a mean square of
// 1. Such a random projection roughly keeps the angles between sets.
class Sketch {
 public:
  void add(const std::string& gene, float weight = 1) {
    Random random({StoredCrc32().add(lower_case(gene)).value()});
    const Eigen::RowVectorXf signs = Eigen::RowVectorXf::NullaryExpr(
        PathwayTargets::kSketchWidth, [&] { return random.chance(0.5) ? 1.F : -1.F; });
    sum_ += weight * signs;
  }

  void append_to(FloatMatrix& sketches) const {
    sketches.conservativeResize(sketches.rows() + 1, PathwayTargets::kSketchWidth);
    sketches.bottomRows<1>() = sum_.normalized() * std::sqrt(PathwayTargets::kSketchWidth);
  }

 private:
  Eigen::RowVectorXf sum_ = Eigen::RowVectorXf::Zero(PathwayTargets::kSketchWidth);
};

void sketch_sets(const pathways::GeneNetwork& network, const Names& genes, FloatMatrix& sketches) {
  const SparseRows& members = network.members;
  for (int64_t set = 0; set < members.rows(); ++set) {
    Sketch sketch;
    for (int64_t i = members.offsets[set]; i < members.offsets[set + 1]; ++i)
      sketch.add(genes[members.indices[i]], members.values[i]);
    sketch.append_to(sketches);
  }
}

struct TargetTable {
  pathways::SpotTable table;
  /// Of what defines the columns.
  std::string hash;
  bool is_never_negative = true;
  Eigen::VectorXf weights;
};

// Makes room for a table's values, and returns its first column.
int64_t append_table(TargetTable added, PathwayTargets& targets) {
  const int64_t first = targets.values.cols();
  const int64_t count = added.weights.size();
  added.table.record["hash"] = added.hash;
  added.table.record["not_negative"] = added.is_never_negative;
  added.table.columns = pathways::storable_names(std::move(added.table.columns));
  targets.tables.push_back(std::move(added.table));
  targets.values.conservativeResize(Eigen::NoChange, first + count);
  targets.values.rightCols(count).setConstant(NAN);
  targets.weights.conservativeResize(first + count);
  targets.weights.tail(count) = added.weights;
  return first;
}

Eigen::VectorXf even_weights(size_t count, float total) {
  return Eigen::VectorXf::Constant(static_cast<int64_t>(count), total / static_cast<float>(count));
}

void put_values(PathwayTargets* targets, int64_t first_column, const pathways::SpotChunk& spots,
                const FloatMatrix& values) {
  for (int64_t i = 0; i < spots.size(); ++i) {
    targets->values.row(spots.rows[i]).segment(first_column, values.cols()) = values.row(i);
    targets->log_depths[spots.rows[i]] = static_cast<float>(std::log(spots.depths[i]));
  }
}

RowMask rows_of_inputs(const Dataset& dataset, const std::vector<bool>& flags) {
  RowMask rows;
  for (size_t i = 0; i < flags.size(); ++i)
    rows.insert(rows.end(), dataset.inputs()[i].source->row_count(), flags[i]);
  return rows;
}

// The rows that fitting may see. A stored model was trained on none of them, so it may see all.
RowMask fitted_rows(const Dataset& dataset, const std::vector<bool>& fitted,
                    const SlideModel* model) {
  return model != nullptr ? RowMask() : rows_of_inputs(dataset, fitted);
}

// Inputs x columns: the split-half reliability of these columns of the scores, on a sample of each
// held-out input's spots, or each input's if none is held out. It leaves `spots` fitted on those.
Eigen::ArrayXXd held_out_reliability(const pathways::Scorer& scorer, const Rows& columns,
                                     std::vector<bool> fitted, int64_t seed,
                                     pathways::Spots& spots) {
  constexpr int64_t kSpotsPerInput = 600;
  std::vector<bool> held_out = std::move(fitted);
  if (std::ranges::count(held_out, false) > 0) held_out.flip();
  Eigen::ArrayXXd reliability =
      Eigen::ArrayXXd::Constant(std::ssize(held_out), std::ssize(columns), NAN);
  const int64_t held_out_count = std::ranges::count(held_out, true);
  spots.fit_on(rows_of_inputs(spots.dataset(), held_out));
  const pathways::SpotChunk sample = spots.sample(kSpotsPerInput * held_out_count, seed);
  const Factor sections = spots.dataset().sections();
  const auto place = [&](int64_t row) {
    return std::ranges::lower_bound(sample.rows, row) - sample.rows.begin();
  };
  for (int64_t i = 0; i < std::ssize(held_out); ++i) {
    const Dataset::Input& input = spots.dataset().inputs()[i];
    const pathways::SpotChunk own =
        sample.slice(place(input.first_row), place(input.first_row + input.source->row_count()));
    if (own.size() > 2)
      reliability.row(i) = scorer.reliability(own, sections, seed)(columns).transpose();
  }
  return reliability;
}

// For each gene in use, the sum of its Moran's I over the sections that are fitted.
Eigen::ArrayXf summed_morans_i(pathways::Spots& spots, int64_t genes) {
  Eigen::ArrayXf sums = Eigen::ArrayXf::Zero(genes);
  spots.for_each_section([&](const std::string& /*name*/, const pathways::SpotChunk& chunk,
                             const NeighbourIndex& index) {
    if (!spots.is_fitted(chunk.rows.front()) || chunk.size() < stats::kFewestMoranSpots) return;
    const stats::Moran moran =
        stats::moran_i(stats::nearest_weights(index, 6), chunk.values, genes);
    const auto own = Eigen::ArrayXd::Map(moran.statistic.data(), genes);
    sums += own.isNaN().select(0, own).cast<float>();
  });
  return sums;
}

// 0 unless the whole text is a number.
size_t gene_count_in(std::string_view text) {
  size_t count = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), count);
  return parsed.ptr == text.data() + text.size() ? count : 0;
}

FloatMatrix dense_log_counts(pathways::SpotChunk& chunk, int64_t genes) {
  chunk.normalise();
  FloatMatrix values = FloatMatrix::Zero(chunk.size(), genes);
  for (int64_t spot = 0; spot < chunk.size(); ++spot) {
    for (int64_t i = chunk.values.offsets[spot]; i < chunk.values.offsets[spot + 1]; ++i)
      values(spot, chunk.values.indices[i]) = chunk.values.values[i];
  }
  return values;
}

}  // namespace

TargetMaker::TargetMaker(TargetOptions options, TargetPriors priors, pathways::SpotInput& input,
                         int64_t seed)
    : options_(std::move(options)), priors_(std::move(priors)), input_(input), seed_(seed) {
  if (priors_.collections.empty() && options_.pairs.empty() && !priors_.profiles &&
      options_.genes.empty())
    refuse("There is nothing to predict. Give --sets, --pairs, --genes or cell types.");
  const auto& inputs = input.spots.dataset().inputs();
  const auto panel = std::ranges::find_if(inputs, expression::is_panel);
  const auto whole = std::ranges::find_if_not(inputs, expression::is_panel);
  if (panel != inputs.end() && whole != inputs.end() && !options_.mix_panels) {
    refuse(
        "{}: it is a panel, and {} a whole transcriptome, so their scores would not mean the same. "
        "Train on one kind, or allow this with --mix-panels.",
        panel->source->name(), whole->source->name());
  }
}

void TargetMaker::add_sets(const std::vector<bool>& fitted, const SlideModel* model,
                           PathwayTargets& targets) const {
  pathways::Spots& spots = input_.spots;
  const bool is_stored = model != nullptr && !model->universe.is_null();
  const pathways::Universe universe =
      is_stored ? pathways::Universe::from_json(model->universe, "the model")
                : pathways::fit_universe(spots);
  if (is_stored) pathways::use_universe(universe, "the model", spots);
  targets.universe = universe.to_json();
  const std::vector<pathways::GeneNetwork> networks =
      pathways::make_networks(priors_.collections, options_.sets, input_, universe);
  const pathways::Scorer scorer(networks, universe,
                                {.methods = comma_separated(options_.sets.method),
                                 .permutations = options_.sets.permutations,
                                 .seed = seed_});
  const bool of_counts = spots.dataset().inputs().front().scale != ValueScale::kScaled;

  // The scorer's columns that are targets. Its tables of p-values, which have no record, are not.
  Rows columns;
  int64_t first = 0;
  for (const pathways::SpotTable& table : scorer.tables()) {
    const Rows own = row_range(table.width(), first);
    first += std::ssize(own);
    if (!table.has_record()) continue;
    columns.insert(columns.end(), own.begin(), own.end());
    const std::string origin = table.record["sets"]["origin"];
    const std::string method = table.record["method"];
    const pathways::GeneNetwork& network =
        *std::ranges::find(networks, origin, &pathways::GeneNetwork::origin);
    sketch_sets(network, universe.genes, targets.sketches);
    append_table({.table = table,
                  .hash = network.hash,
                  .is_never_negative = pathways::is_never_negative(method, network, of_counts),
                  .weights = even_weights(own.size(), kTokenTableWeight)},
                 targets);
  }
  spots.map(std::cref(scorer), [&](const pathways::SpotChunk& chunk, const FloatMatrix& values) {
    put_values(&targets, 0, chunk, values(Eigen::placeholders::all, columns));
  });
  targets.reliability = held_out_reliability(scorer, columns, fitted, seed_, spots);
  spots.fit_on(fitted_rows(spots.dataset(), fitted, model));
}

void TargetMaker::add_pairs(PathwayTargets& targets) const {
  const pathways::Communication communication(priors_.pairs, options_.pairs, input_.species,
                                              CommunicateOptions().min_share, input_.spots);
  for (const Names& genes : communication.genes()) {
    Sketch sketch;
    for (const std::string& gene : genes) sketch.add(gene);
    sketch.append_to(targets.sketches);
  }
  StoredCrc32 hash;
  for (const LigandReceptor& pair : priors_.pairs)
    hash.add(pair.ligand + "^" + pair.receptor + "\n");
  pathways::SpotTable table{.key = "score_communicate", .columns = communication.names()};
  table.record["method"] = "cosine";
  table.record["pairs"] = options_.pairs;
  const int64_t first =
      append_table({.table = table,
                    .hash = hash.text(),
                    .weights = even_weights(table.columns.size(), kTokenTableWeight)},
                   targets);
  communication.map(input_.spots, {}, std::bind_front(put_values, &targets, first));
}

void TargetMaker::add_cell_types(const pathways::TypeProfiles& profiles,
                                 PathwayTargets& targets) const {
  pathways::require_counts(input_.spots.dataset(), "deconvolution");
  const pathways::Deconvolution deconvolution(profiles, input_.species, seed_, input_.spots);
  pathways::SpotTable table{.key = kProportionsKey, .columns = profiles.types};
  table.record["method"] = "rctd";
  table.record["reference"] = profiles.origin;
  const int64_t first =
      append_table({.table = table,
                    .hash = StoredCrc32().add(join(profiles.types, "\n")).text(),
                    .weights = even_weights(profiles.types.size(), kLinearHeadWeight)},
                   targets);
  input_.spots.map(std::cref(deconvolution), std::bind_front(put_values, &targets, first));
}

void TargetMaker::add_genes(const SlideModel* model, PathwayTargets& targets) const {
  pathways::Spots& spots = input_.spots;
  const Names panel = pathways::use_measured_genes(spots);
  spots.use_genes(panel);
  const Eigen::ArrayXf morans_i = summed_morans_i(spots, std::ssize(panel));

  Names wanted = comma_separated(options_.genes);
  const std::string request = join(wanted, ",");
  const std::string hash = StoredCrc32().add(request).text();
  // A model that made the same request has chosen its genes already.
  if (model != nullptr) {
    const pathways::SpotTable& last = model->tables.back();
    if (last.key == kGenesKey && last.record["hash"] == Json(hash)) wanted = last.columns;
  }
  const size_t count = wanted.size() == 1 ? gene_count_in(request) : 0;
  Rows chosen;
  if (count > 0) {
    chosen = row_range(morans_i.size());
    std::ranges::stable_sort(chosen, std::greater(), [&](int64_t gene) { return morans_i[gene]; });
    chosen.resize(std::min(count, chosen.size()));
  } else {
    chosen = pathways::GeneFinder(panel, spots.panel().aliases).find_all(wanted, spots.name());
  }

  const Names genes = std::get<Names>(take({panel}, chosen).values);
  const Eigen::VectorXf weights = morans_i(chosen).max(0.01F);
  pathways::SpotTable table{.key = kGenesKey, .columns = genes};
  table.record["method"] = "log of counts per 10,000";
  const int64_t first = append_table(
      {.table = table, .hash = hash, .weights = kLinearHeadWeight * weights / weights.sum()},
      targets);
  spots.use_genes(genes);
  spots.map([&](pathways::SpotChunk& chunk) { return dense_log_counts(chunk, std::ssize(genes)); },
            std::bind_front(put_values, &targets, first));
}

PathwayTargets TargetMaker::make(const std::vector<bool>& fitted, const SlideModel* model) const {
  const Dataset& dataset = input_.spots.dataset();
  input_.spots.fit_on(fitted_rows(dataset, fitted, model));
  PathwayTargets targets;
  targets.values.resize(dataset.row_count(), 0);
  targets.log_depths.setConstant(dataset.row_count(), NAN);
  targets.sketches.resize(0, PathwayTargets::kSketchWidth);
  if (!priors_.collections.empty()) add_sets(fitted, model, targets);
  if (!options_.pairs.empty()) add_pairs(targets);
  if (priors_.profiles) add_cell_types(*priors_.profiles, targets);
  if (!options_.genes.empty()) add_genes(model, targets);
  // Only the sets have a reliability.
  targets.reliability.conservativeResizeLike(
      Eigen::ArrayXXd::Constant(std::ssize(fitted), targets.values.cols(), NAN));
  return targets;
}

PathwayTargets TargetMaker::fitted_on(const std::vector<bool>& inputs) const {
  return make(inputs, nullptr);
}

PathwayTargets TargetMaker::like(const SlideModel& model) const {
  const std::vector<bool> none(input_.spots.dataset().inputs().size(), false);
  const PathwayTargets own = make(none, &model);
  PathwayTargets targets = own.as_columns_of(model.tables);
  const std::string difference = differences(own.identity(), targets.identity());
  if (!difference.empty()) {
    refuse(
        "These targets are not the model's, by their tables' hashes: {}. Give the sets and method "
        "that it was trained with.",
        difference);
  }
  return targets;
}

}  // namespace tissueformer::histology
