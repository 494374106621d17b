#include "regions/model/model_folder.h"

#include <algorithm>
#include <array>

#include "nn/safetensors.h"
#include "regions/model/weights.h"
#include "runtime/checksum.h"
#include "runtime/enum_names.h"
#include "runtime/error.h"

namespace tissueformer::regions {
namespace {

constexpr const char* kDictionaryMedians = "genes.dictionary_median";

using GeneField = std::pair<const char*, std::vector<float> expression::GeneStatistics::*>;
constexpr auto kGeneFields =
    std::to_array<GeneField>({{"genes.share", &expression::GeneStatistics::share},
                              {"genes.median", &expression::GeneStatistics::median},
                              {"genes.mean", &expression::GeneStatistics::mean},
                              {"genes.deviation", &expression::GeneStatistics::deviation},
                              {"genes.selected", &expression::GeneStatistics::selected},
                              {"genes.query_gain", &expression::GeneStatistics::query_gain}});

// Ties the weights to the parts of the configuration that give them their meaning.
std::string checksum_of(const Model& model) {
  return StoredCrc32()
      .add(to_text({model.config, model.genes, model.gene_aliases, model.classes.levels,
                    model.classes.integer_levels, model.statistics.from_counts}))
      .text();
}

int64_t stored_size(const nn::TensorMap& tensors, const std::string& name) {
  return tensors.contains(name) ? tensors.at(name).numel() : 0;
}

void put_ood_reference(const OodReference& reference, nn::TensorMap& tensors) {
  tensors["familiar.selected"] = nn::to_tensor(reference.selected);
  if (reference.empty()) return;
  tensors["familiar.points"] = nn::matrix_to_tensor(reference.points);
  tensors["familiar.parts"] = nn::to_tensor(reference.parts);
  if (reference.offsets.rows() > 0)
    tensors["familiar.offsets"] = nn::matrix_to_tensor(reference.offsets);
  if (reference.largest_shift > 0)
    tensors["familiar.largest_shift"] = nn::to_tensor(std::vector{reference.largest_shift});
}

OodReference take_ood_reference(nn::TensorMap& tensors, int64_t genes, int64_t classes) {
  OodReference reference{.selected = nn::take_values<float>(tensors, "familiar.selected", genes),
                         .classes = classes};
  const int64_t count = stored_size(tensors, "familiar.parts");
  if (count == 0) return reference;
  reference.parts = nn::take_values<float>(tensors, "familiar.parts", count);
  const int64_t width = std::ranges::count(reference.selected, 1);
  if (width == 0) refuse("the training neighbourhoods have no genes");
  reference.points = nn::take_matrix<FloatMatrix>(tensors, "familiar.points", count, width);
  if (const int64_t size = stored_size(tensors, "familiar.offsets"); size > 0) {
    reference.offsets =
        nn::take_matrix<FloatMatrix>(tensors, "familiar.offsets", size / width, width);
  }
  if (tensors.contains("familiar.largest_shift"))
    reference.largest_shift = nn::take_values<double>(tensors, "familiar.largest_shift", 1).front();
  return reference;
}

// Each known label is stored as a row of doubles, in the order of its fields.
constexpr int64_t kKnownLabelFields = 5;

void put_known_labels(std::span<const KnownLabel> labels, nn::TensorMap& tensors) {
  if (labels.empty()) return;
  std::vector<double> rows;
  for (const KnownLabel& known : labels) {
    rows.push_back(known.section_checksum);
    rows.push_back(static_cast<double>(known.section_cells));
    rows.push_back(known.cell);
    rows.push_back(known.label);
    rows.push_back(known.kept_share);
  }
  tensors["known_labels"] = nn::to_tensor(std::move(rows)).view({-1, kKnownLabelFields});
}

std::vector<KnownLabel> take_known_labels(nn::TensorMap& tensors, int64_t classes) {
  const int64_t count = stored_size(tensors, "known_labels") / kKnownLabelFields;
  if (count == 0) return {};
  const auto rows = nn::take_values<double>(tensors, "known_labels", count * kKnownLabelFields);
  const auto below = [](double value, double limit) {
    if (value < 0 || value >= limit) refuse("a known label is out of range");
    return value;
  };
  std::vector<KnownLabel> labels;
  for (auto row = rows.begin(); row != rows.end(); row += kKnownLabelFields) {
    labels.push_back({.section_checksum = static_cast<uint32_t>(below(row[0], 0x1p32)),
                      .section_cells = static_cast<int64_t>(below(row[1], 0x1p31)),
                      .cell = static_cast<int32_t>(below(row[2], row[1])),
                      .label = static_cast<int32_t>(below(row[3], static_cast<double>(classes))),
                      .kept_share = row[4]});
  }
  return labels;
}

}  // namespace

void put_statistics(const expression::GeneStatistics& statistics, nn::TensorFile& file) {
  for (const auto& [name, field] : kGeneFields)
    file.tensors[name] = nn::to_tensor(statistics.*field);
}

void take_statistics(nn::TensorFile& file, int64_t genes, expression::GeneStatistics& statistics) {
  for (const auto& [name, field] : kGeneFields)
    statistics.*field = nn::take_values<float>(file.tensors, name, genes);
}

void save_model(const StoredModel& stored, const Path& folder) {
  const Model& model = stored.model;
  nn::TensorFile file{model.weights->parameters.all(), {{"config_checksum", checksum_of(model)}}};
  put_statistics(model.statistics, file);
  file.tensors["temperature"] = nn::to_tensor(std::vector{model.temperature});
  put_ood_reference(model.ood_reference, file.tensors);
  put_known_labels(model.known_labels, file.tensors);
  if (!model.dictionary_medians.empty())
    file.tensors[kDictionaryMedians] = nn::to_tensor(model.dictionary_medians);
  if (model.profiles.size() > 0)
    file.tensors["genes.class_profiles"] = nn::matrix_to_tensor(model.profiles);
  nn::write_model(folder, kCellModelFormat,
                  {{"label", stored.label},
                   {"classes", model.classes.levels},
                   {"integer_classes", model.classes.integer_levels},
                   {"lifted_labels", stored.lifted_labels},
                   {"from_counts", model.statistics.from_counts},
                   {"architecture", model.config},
                   {"completion", name_of(model.completion)},
                   {"training", stored.training},
                   {"genes", model.genes},
                   {"gene_aliases", model.gene_aliases}},
                  file);
}

StoredModel load_model(const Path& folder, const nn::Hardware& hardware) {
  StoredModel stored;
  Model& model = stored.model;
  nn::read_model(folder, kCellModelFormat, [&](const Json& config, nn::TensorFile& file) {
    config.at("label").get_to(stored.label);
    config.at("classes").get_to(model.classes.levels);
    config.at("integer_classes").get_to(model.classes.integer_levels);
    config.at("from_counts").get_to(model.statistics.from_counts);
    config.at("architecture").get_to(model.config);
    config.at("genes").get_to(model.genes);
    config.at("gene_aliases").get_to(model.gene_aliases);
    const std::string completion = config.at("completion");
    const auto known_completion = enum_named<Completion>(completion);
    if (!known_completion) refuse("the completion '{}' is unknown", completion);
    model.completion = *known_completion;
    stored.training = config.at("training");
    config.at("lifted_labels").get_to(stored.lifted_labels);
    if (file.metadata["config_checksum"] != checksum_of(model)) {
      refuse("config.json was edited, or belongs to other weights");
    }
    const auto genes = std::ssize(model.genes);
    take_statistics(file, genes, model.statistics);
    model.temperature = nn::take_values<double>(file.tensors, "temperature", 1).front();
    model.ood_reference = take_ood_reference(file.tensors, genes, model.class_count());
    model.known_labels = take_known_labels(file.tensors, model.class_count());
    if (file.tensors.contains(kDictionaryMedians)) {
      model.dictionary_medians = nn::take_values<double>(file.tensors, kDictionaryMedians, genes);
    }
    if (!model.config.uses_ranks()) {
      model.profiles = nn::take_matrix<FloatMatrix>(file.tensors, "genes.class_profiles",
                                                    model.class_count(), genes);
    }
    model.weights = std::make_shared<Weights>(
        model, nn::Parameters(std::move(file.tensors), at::Device(hardware.device)), hardware);
  });
  return stored;
}

}  // namespace tissueformer::regions
