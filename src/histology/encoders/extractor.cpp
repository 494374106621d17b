#include "histology/encoders/extractor.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/_upsample_bicubic2d_aa.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include "data/shared_work.h"
#include "data/tissue.h"
#include "histology/encoders/encoder.h"
#include "histology/encoders/feature_cache.h"
#include "histology/images/colour.h"
#include "nn/inference.h"
#include "nn/tensors.h"
#include "runtime/console.h"
#include "runtime/environment.h"
#include "runtime/random.h"
#include "runtime/threads.h"

namespace tissueformer::histology {
namespace {

// Each block is one file of the cache.
constexpr int64_t kPatchesPerBlock = 256;

StainCorrection fit_stain(StainHandling handling, const PatchSource& patches) {
  constexpr int64_t kSampledPatches = 64;
  if (handling == StainHandling::kKeep) return {};
  return StainCorrection(
      patches.read(Random({}).sample(patches.count, kSampledPatches), kEncoderPixels));
}

// Resizes a patch, corrects its stain and scales it as the encoder expects.
void prepare_pixels(Picture& patch, const StainCorrection& stain, const PixelScale& scale,
                    std::span<float> values) {
  Tensor bytes = at::from_blob(patch.bytes.data(), {1, patch.height, patch.width, 3}, at::kByte);
  if (patch.width != kEncoderPixels) {
    const Tensor planes = bytes.permute({0, 3, 1, 2});
    bytes = at::_upsample_bicubic2d_aa(planes, {kEncoderPixels, kEncoderPixels}, false)
                .permute({0, 2, 3, 1})
                .contiguous();
  }
  stain.apply({bytes.const_data_ptr<uint8_t>(), values.size()}, values);
  auto pixels = Eigen::Array3Xf::Map(values.data(), 3, std::ssize(values) / 3);
  pixels = (pixels.colwise() - Eigen::Array3f(scale.mean.data())).colwise() /
           Eigen::Array3f(scale.deviation.data());
}

// The patches' rows, laid out as the cache's are.
std::vector<float> describe_patches(std::span<Picture> patches, const StainCorrection& stain,
                                    const Encoder& encoder, Progress& progress) {
  const int64_t batch = encoder.network.batch;
  std::vector<Tensor> batches(block_count(std::ssize(patches), batch));
  nn::in_batches(std::ssize(patches), batch, &progress, [&](int64_t begin, int64_t end) {
    const Tensor pixels = at::empty({end - begin, kEncoderPixels, kEncoderPixels, 3});
    std::vector<float> statistics;
    for (int64_t i = begin; i < end; ++i) {
      statistics.push_back(sharpness(patches[i]));
      std::ranges::copy(colour_statistics(patches[i]), std::back_inserter(statistics));
      prepare_pixels(patches[i], stain, encoder.pixel_scale,
                     std::span(pixels[i - begin].data_ptr<float>(), pixels.stride(0)));
    }
    const Tensor features =
        encoder.network.encode(kernels::to_device(pixels, encoder.device)).to(at::kCPU, at::kFloat);
    batches[begin / batch] =
        at::cat({nn::to_tensor(std::move(statistics)).view({end - begin, -1}), features}, 1);
  });
  return batches.empty() ? std::vector<float>() : nn::to_vector<float>(at::cat(batches));
}

// Each process describes its share of the block, and all get the rows of all.
Tensor describe_block(const PatchSource& patches, int64_t first, int64_t count,
                      const StainCorrection& stain, const Encoder& encoder, Progress& progress) {
  const BatchPart share = own_part(count);
  auto pictures = patches.read(cell_range(share.size(), first + share.begin), kEncoderPixels);
  std::vector<float> all = join_parts(describe_patches(pictures, stain, encoder, progress));
  progress.advance(count - share.size());
  return nn::to_tensor(std::move(all)).view({count, -1});
}

// The first block sets the number of features.
void put_block(const Tensor& rows, int64_t first, int64_t patches, PatchFeatures& all) {
  const int64_t count = rows.size(0);
  const auto values = FloatMatrix::Map(rows.const_data_ptr<float>(), count, rows.size(1));
  if (first == 0) {
    all.encoded.resize(patches, values.cols() - kFirstFeatureColumn);
    all.colours.resize(patches, kColourStatistics);
    all.sharpness.resize(patches);
  }
  all.sharpness.segment(first, count) = values.col(kSharpnessColumn);
  all.colours.middleRows(first, count) = values.middleCols(kFirstColourColumn, kColourStatistics);
  all.encoded.middleRows(first, count) = values.rightCols(all.encoded.cols());
}

}  // namespace

Extractor::Extractor(FeatureRecipe recipe, const nn::Hardware& hardware, const std::string& cache)
    : recipe_(std::move(recipe)),
      encoder_(std::make_unique<const Encoder>(Encoder::load(recipe_, hardware))),
      precision_(hardware.precision.name()) {
  recipe_.encoder_signature = encoder_->stored_crc;
  recipe_.licence = encoder_->licence;
  info("The encoder is {}, whose licence is {}", recipe_.encoder, recipe_.licence);
  if (cache != "none")
    cache_root_ = cache.empty() ? Path(user_cache_folder()) / "tissueformer" : Path(cache);
}

Extractor::~Extractor() = default;

PatchFeatures Extractor::extract(const PatchSource& patches) const {
  std::optional<FeatureCache> cache;
  if (cache_root_ && writes_outputs())
    cache.emplace(*cache_root_, *encoder_, recipe_, precision_, patches);
  const StainCorrection stain = fit_stain(recipe_.stain, patches);
  Progress progress("encoding " + patches.name, patches.count);
  PatchFeatures all;
  int64_t from_cache = 0;
  for (int64_t first = 0; first < patches.count; first += kPatchesPerBlock) {
    const int64_t count = std::min(kPatchesPerBlock, patches.count - first);
    Tensor rows = cache ? cache->read(first, count) : Tensor();
    const bool is_cached = true_anywhere(rows.defined());
    if (is_cached) {
      from_cache += count;
      progress.advance(count);
    } else {
      rows = describe_block(patches, first, count, stain, *encoder_, progress);
      if (cache) cache->write(first, rows);
    }
    if (!writes_outputs()) rows = at::zeros({count, kFirstFeatureColumn});
    put_block(rows, first, patches.count, all);
  }
  all.corrected_colours = all.colours;
  for (auto row : all.corrected_colours.rowwise())
    stain.apply_to_statistics({row.data(), kColourStatistics});
  if (from_cache > 0) {
    info("{}: {} of {} patches come from the cache", patches.name, with_commas(from_cache),
         with_commas(patches.count));
  }
  return all;
}

}  // namespace tissueformer::histology
