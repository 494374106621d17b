#include "histology/encoders/known_encoders.h"

#include <filesystem>

#include "runtime/text.h"

namespace tissueformer::histology {
namespace {

// The pathology encoders' scales are those that TRIDENT gives them (Zhang et al. 2025).
constexpr PixelScale kOptimusScale = {.mean = {0.707223F, 0.578729F, 0.703617F},
                                      .deviation = {0.211883F, 0.230117F, 0.177517F}};
constexpr PixelScale kHibouScale = {.mean = {0.7068F, 0.5755F, 0.722F},
                                    .deviation = {0.195F, 0.2316F, 0.1816F}};
constexpr PixelScale kHalves = {.mean = {0.5F, 0.5F, 0.5F}, .deviation = {0.5F, 0.5F, 0.5F}};

constexpr const char* kApache = "apache-2.0";
constexpr const char* kNoDerivatives = "cc-by-nc-nd-4.0";
constexpr const char* kOwkin = "Owkin's, for non-commercial use";
constexpr bool kGated = true;

// DINOv2 learned from photographs. Its last layers tell of objects, and its middle ones of texture.
constexpr auto kKnownEncoders = std::to_array<KnownEncoder>({
    {"facebook/dinov2-small", kImageNetScale, PatchPooling::kMiddle, kApache},
    {"facebook/dinov2-base", kImageNetScale, PatchPooling::kMiddle, kApache},
    {"facebook/dinov2-large", kImageNetScale, PatchPooling::kMiddle, kApache},
    {"facebook/dinov2-giant", kImageNetScale, PatchPooling::kMiddle, kApache},
    {"owkin/phikon", kImageNetScale, PatchPooling::kCls, kOwkin},
    {"owkin/phikon-v2", kImageNetScale, PatchPooling::kCls, kOwkin},
    {"MahmoodLab/UNI", kImageNetScale, PatchPooling::kCls, kNoDerivatives, kGated},
    {"MahmoodLab/UNI2-h", kImageNetScale, PatchPooling::kCls, kNoDerivatives, kGated},
    {"paige-ai/Virchow", kImageNetScale, PatchPooling::kBoth, kApache, kGated},
    {"paige-ai/Virchow2", kImageNetScale, PatchPooling::kBoth, kNoDerivatives, kGated},
    {"bioptimus/H-optimus-0", kOptimusScale, PatchPooling::kCls, kApache, kGated},
    {"bioptimus/H-optimus-1", kOptimusScale, PatchPooling::kCls, kNoDerivatives, kGated},
    {"kaiko-ai/midnight", kHalves, PatchPooling::kBoth, "mit"},
    {"histai/hibou-b", kHibouScale, PatchPooling::kCls, kApache, kGated},
    {"histai/hibou-L", kHibouScale, PatchPooling::kCls, kApache, kGated},
});

}  // namespace

const KnownEncoder* find_known_encoder(const std::string& name_or_folder) {
  std::string given = lower_case(name_or_folder);
  if (given.ends_with("/midnight-12k")) given.resize(given.rfind('-'));
  for (const KnownEncoder& known : kKnownEncoders) {
    const std::filesystem::path name = lower_case(known.name);
    const std::string model = name.filename().string();
    const std::string in_cache = "--" + name.parent_path().string() + "--" + model + "/";
    const bool is_folder = given.starts_with('/');
    if (given == name || given.find(in_cache) != std::string::npos ||
        (is_folder && given.ends_with("/" + model)))
      return &known;
  }
  return nullptr;
}

}  // namespace tissueformer::histology
