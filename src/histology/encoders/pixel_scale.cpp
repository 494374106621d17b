#include "histology/encoders/pixel_scale.h"

#include <optional>

#include "runtime/error.h"
#include "runtime/files.h"

namespace tissueformer::histology {
namespace {

constexpr const char* kPreprocessorFile = "preprocessor_config.json";

std::optional<PixelScale> stated_scale(const nn::ModelFiles& files, const Json& config) {
  const bool is_timm = config.contains("pretrained_cfg");
  const auto file = is_timm ? std::nullopt : files.find(kPreprocessorFile);
  const Json stated = file ? parse_json(read_file(*file)) : config.value("pretrained_cfg", Json());
  if (stated.contains("do_normalize") && stated["do_normalize"] == false)
    return PixelScale{.mean = {0, 0, 0}, .deviation = {1, 1, 1}};
  const char* mean_key = is_timm ? "mean" : "image_mean";
  const char* deviation_key = is_timm ? "std" : "image_std";
  if (!stated.contains(mean_key)) return std::nullopt;
  PixelScale scale{};
  stated.at(mean_key).get_to(scale.mean);
  stated.at(deviation_key).get_to(scale.deviation);
  return scale;
}

}  // namespace

const KnownEncoder* recognise_encoder(const nn::ModelFiles& files, const Json& config) {
  if (const KnownEncoder* known = find_known_encoder(files.name())) return known;
  const Json origin = config.value("_name_or_path", Json());
  return origin.is_string() ? find_known_encoder(origin) : nullptr;
}

PixelScale read_pixel_scale(const nn::ModelFiles& files, const Json& config) {
  try {
    if (const auto stated = stated_scale(files, config)) return *stated;
  } catch (const Json::exception& error) {
    refuse("{}: its mean and deviation of pixels cannot be read ({}). Give three numbers for each.",
           files.name(), error.what());
  }
  if (const KnownEncoder* known = recognise_encoder(files, config)) return known->pixel_scale;
  if (files.is_out_of_reach(kPreprocessorFile)) {
    refuse(
        "{}: the hub's cache lacks its {}, which says how it scales pixels. Run once without "
        "HF_HUB_OFFLINE.",
        files.name(), kPreprocessorFile);
  }
  refuse(
      "{}: it does not say how it scales pixels, and a wrong scale would spoil its features. Put "
      "the values from its page in a {} in its folder, as in {{\"image_mean\": [0.5, 0.5, 0.5], "
      "\"image_std\": [0.5, 0.5, 0.5]}}.",
      files.name(), kPreprocessorFile);
}

}  // namespace tissueformer::histology
