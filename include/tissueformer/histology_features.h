#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tissueformer/task.h"

namespace tissueformer {

/// How a vision transformer's output tokens become a patch's features.
enum class PatchPooling : uint8_t {
  /// The class token.
  kCls,
  /// The mean of the tokens that stand for parts of the patch.
  kMean,
  /// Both side by side, which doubles the number of features.
  kBoth,
  /// That mean a third and half of the way through the layers, and those tokens' standard deviation
  /// at the half. The later layers are not run.
  kMiddle,
};
constexpr auto spellings(PatchPooling) {
  return std::array{"cls", "mean", "both", "middle"};
}

/// Whether a slide's colours are normalised to those of a typical H&E before it is encoded.
enum class StainHandling : uint8_t { kCorrect, kKeep };
constexpr auto spellings(StainHandling) {
  return std::array{"correct", "keep"};
}

/// Where the inputs' H&E is, and how its patches become features. Where a model is applied, an
/// unset `encoder`, `pooling`, `patch_um` or `stain` is the model's, and any that would give other
/// features is refused.
struct SlideOptions {
  /// For each input of spots, the image in whose pixels they lie. Not needed if the input is itself
  /// an image, or names one, as a sample sheet or an instrument's folder does.
  Names image;
  /// For each input, a file of features from TRIDENT or HEST, in place of an image.
  Names features;
  /// For each input, Xenium Explorer's matrix that aligns the image.
  Names alignment;
  /// A ViT, DINOv2 or ResNet-50, as a folder or a name on the Hugging Face hub. If empty,
  /// "facebook/dinov2-small".
  std::string encoder;
  /// If unset, what suits an encoder that is known by name, and else `kBoth`. A ResNet always takes
  /// the mean over its last feature map.
  std::optional<PatchPooling> pooling;
  /// The width of a patch in microns, from 4 to 4,000; 112 if unset. Each patch is resized to 224
  /// pixels, so a wider one shows more of its surroundings and less detail.
  std::optional<double> patch_um;
  /// If unset, `kCorrect`, which makes features depend less on the laboratory and the scanner.
  std::optional<StainHandling> stain;
  /// The folder that keeps features between runs, or "none". If empty, ~/.cache/tissueformer.
  std::string cache;
};

struct HistologyFeaturesOptions {
  /// The .h5ad or .csv file to write. Pictures of the patches go into a folder beside it, with the
  /// extension ".overlays". If empty, the features are returned.
  std::string output;
  SlideOptions slides;
  ComputeOptions compute;
  InputOptions input;
  RunOptions run;
};

struct HistologyFeaturesResults {
  /// For each slide, the number of patches that were encoded.
  std::vector<int64_t> patches;
  /// obsm["X_histology"] has the features, and obs["has_patch"] is false for a spot without any.
  /// For H&E alone the rows are the patches, slide after slide, with their centres in pixels in
  /// obs["x"] and obs["y"].
  RowAnnotations annotations;
};

/// Cuts a square patch of H&E around each spot, and encodes it with a pretrained network. An image
/// without spots is tiled with a grid instead, less the patches of glass, ink and blur. Each input
/// is one section.
///
/// @throws InputError if an input has no H&E, its pixel size is unknown, its spots miss the tissue,
/// or the encoder cannot be run.
HistologyFeaturesResults histology_features(const Inputs& inputs,
                                            const HistologyFeaturesOptions& options,
                                            const Caller& caller = {});

}  // namespace tissueformer
