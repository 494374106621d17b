// How a model of H&E is stored.

#include "data/table_json.h"
#include "histology/model/slide_migrations.h"
#include "histology/model/slide_weights.h"
#include "histology/model/target_records.h"
#include "nn/model_store.h"
#include "runtime/enum_names.h"
#include "runtime/error.h"

namespace tissueformer::histology {
namespace {

constexpr nn::ModelFormat kSlideModelFormat = {.name = "tissueformer-histology",
                                               .version = kSlideModelVersion,
                                               .migrate = migrate_slide_model};
constexpr std::string_view kStatisticsPrefix = "fixed.";

std::string network_prefix(size_t number) {
  return fmt::format("network{}.", number);
}

nn::TensorMap under(std::string_view prefix, const nn::TensorMap& all) {
  nn::TensorMap tensors;
  for (const auto& [name, tensor] : all) {
    if (name.starts_with(prefix)) tensors[name.substr(prefix.size())] = tensor;
  }
  return tensors;
}

void store_under(std::string_view prefix, const nn::TensorMap& tensors, nn::TensorMap& all) {
  for (const auto& [name, tensor] : tensors) all[std::string(prefix) + name] = tensor;
}

Tensor shaped(const nn::TensorMap& tensors, const std::string& name, at::IntArrayRef shape) {
  if (!tensors.contains(name) || tensors.at(name).sizes() != shape)
    refuse("'{}' is missing, or has another shape", name);
  return tensors.at(name);
}

template <class Enum>
Enum stored_enum(const std::string& name) {
  const auto value = enum_named<Enum>(name);
  if (!value) refuse("the name '{}' is not known", name);
  return *value;
}

PathwayConfig config_from_json(const Json& stored) {
  PathwayConfig config{.features = stored.at("features"),
                       .tokens = stored.at("tokens"),
                       .others = stored.at("others"),
                       .width = stored.at("width"),
                       .neighbours = stored.at("neighbours")};
  for (const std::string& name : stored.at("flows").get<Names>())
    config.flows.push_back(stored_enum<Flow>(name));
  return config;
}

std::shared_ptr<const SlideNetwork> load_network(const Json& stored, const nn::TensorMap& tensors,
                                                 int64_t targets, const nn::Hardware& hardware) {
  const PathwayConfig config = config_from_json(stored);
  if (config.tokens + config.others != targets || config.neighbours < 1 || config.neighbours > 1000)
    refuse("its configuration does not fit its weights");
  auto network =
      std::make_shared<SlideNetwork>(nn::Parameters(tensors, at::Device(hardware.device)), config,
                                     stored_enum<NetworkInputs>(stored.at("inputs")));
  if (network->inputs == NetworkInputs::kWithinSlide) return network;
  network->input_means = shaped(tensors, "input_means", {config.features});
  network->input_scales = shaped(tensors, "input_scales", {config.features});
  network->output_means = shaped(tensors, "output_means", {targets});
  return network;
}

nn::TensorMap network_tensors(const SlideNetwork& network) {
  nn::TensorMap tensors = network.parameters.snapshot();
  if (network.inputs == NetworkInputs::kWithinSlide) return tensors;
  tensors["input_means"] = network.input_means;
  tensors["input_scales"] = network.input_scales;
  tensors["output_means"] = network.output_means;
  return tensors;
}

FittedStatistics load_statistics(const nn::TensorMap& tensors, int64_t targets) {
  const auto count = [&](const char* name) {
    return tensors.contains(name) && tensors.at(name).dim() > 0 ? tensors.at(name).size(0) : -1;
  };
  const int64_t features = count("feature_means");
  const auto linear_map = [&](const std::string& name) {
    return LinearMap(shaped(tensors, name + ".slopes", {features, targets}),
                     shaped(tensors, name + ".intercepts", {targets}));
  };
  shaped(tensors, "familiar", {count("familiar"), features});
  shaped(tensors, "familiar_within", {1});
  shaped(tensors, "feature_means", {features});
  shaped(tensors, "feature_scales", {features});
  linear_map("ridge");
  if (tensors.contains("colour.slopes")) shaped(tensors, "colour.intercepts", {targets});
  FittedStatistics statistics{.target_scales = shaped(tensors, "target_scales", {targets}),
                              .target_means = shaped(tensors, "target_means", {targets}),
                              .not_negative = shaped(tensors, "not_negative", {targets}),
                              .ridge = {},
                              .slide_means = linear_map("level"),
                              .ood_reference = OodReference::load(tensors),
                              .baselines = Baselines::load(tensors)};
  if (tensors.contains("reduced_rank.slopes")) statistics.ridge = linear_map("reduced_rank");
  return statistics;
}

nn::TensorMap statistics_tensors(const FittedStatistics& statistics) {
  nn::TensorMap tensors;
  tensors["target_scales"] = statistics.target_scales;
  tensors["target_means"] = statistics.target_means;
  tensors["not_negative"] = statistics.not_negative;
  if (statistics.ridge) statistics.ridge->store(tensors, "reduced_rank");
  statistics.slide_means.store(tensors, "level");
  statistics.ood_reference.store(tensors);
  statistics.baselines.store(tensors);
  return tensors;
}

// The rows are in the order of the targets. Without any, none was tested.
std::vector<TargetRecord> load_records(const Json& rows, const Names& targets) {
  std::vector<TargetRecord> records = untested_records(targets);
  for (size_t i = 0; !rows.empty() && i < records.size(); ++i) {
    const Json& row = rows.at(i);
    const auto number = [&](const char* key) {
      return row.at(key).is_null() ? NAN : row.at(key).get<double>();
    };
    records[i].verdict = stored_enum<TargetVerdict>(row.at("verdict"));
    records[i].pcc = number("pcc");
    records[i].pcc_depth_adjusted = number("pcc_depth_adjusted");
    records[i].noise_ceiling = number("noise_ceiling");
  }
  return records;
}

}  // namespace

void SlideModel::save(const Path& folder) const {
  Json config;
  config["features"] = recipe.to_json();
  nn::TensorFile file;
  for (size_t i = 0; i < weights->networks.size(); ++i) {
    const SlideNetwork& network = *weights->networks[i];
    config["networks"].emplace_back(config_to_json(network.config))["inputs"] =
        name_of(network.inputs);
    store_under(network_prefix(i), network_tensors(network), file.tensors);
  }
  config["blend"] = weights->blend;
  config["spacing"] = weights->spacing;
  config["held_out"] = held_out;
  config["records"] = to_json_rows(record_table(records));
  config["training"] = training;
  for (const pathways::SpotTable& table : tables) {
    Json& stored = config["targets"].emplace_back();
    stored["key"] = table.key;
    stored["columns"] = table.columns;
    stored["record"] = table.record;
  }
  config["universe"] = universe;
  store_under(kStatisticsPrefix, statistics_tensors(weights->statistics), file.tensors);
  nn::write_model(folder, kSlideModelFormat, config, file);
}

SlideModel SlideModel::load(const Path& folder, const nn::Hardware& hardware) {
  SlideModel model;
  nn::read_model(folder, kSlideModelFormat, [&](const Json& config, nn::TensorFile& file) {
    model.recipe = FeatureRecipe::from_json(config.at("features"));
    model.universe = config.at("universe");
    model.training = config.at("training");
    for (const Json& table : config.at("targets")) {
      model.tables.push_back(
          {.key = table.at("key"), .columns = table.at("columns"), .record = table.at("record")});
    }
    const Names targets = target_names(model.tables);
    model.held_out = config.at("held_out");
    model.records = load_records(config.at("records"), targets);
    Weights weights{
        .networks = {},
        .blend = config.at("blend"),
        .spacing = config.at("spacing"),
        .statistics = load_statistics(under(kStatisticsPrefix, file.tensors), std::ssize(targets))};
    for (const Json& stored : config.at("networks")) {
      const nn::TensorMap own = under(network_prefix(weights.networks.size()), file.tensors);
      weights.networks.push_back(load_network(stored, own, std::ssize(targets), hardware));
    }
    if (weights.networks.empty() || weights.blend.size() != weights.networks.size() + 1)
      refuse("its blend does not fit its networks");
    model.weights = std::make_shared<const Weights>(std::move(weights));
  });
  return model;
}

}  // namespace tissueformer::histology
