// Vision transformers: ViT, and DINOv2 with its layer scales, registers and SwiGLU.

#include <ATen/TensorOperators.h>
#include <ATen/ops/_upsample_bicubic2d_aa.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/upsample_bicubic2d.h>
#include <ATen/ops/zeros.h>

#include <cmath>

#include "histology/encoders/architecture.h"
#include "kernels/cuda/runtime.h"
#include "nn/transformer.h"
#include "runtime/error.h"

namespace tissueformer::histology {
namespace {

// A ViT under our names, with its layer scales folded into the weights before them.
struct VitWeights {
  VitWeights(const Json& config, const NamedWeights& theirs);

  /// Keeps the first third of the blocks as they are, and those up to the half as `later_blocks`.
  void cut_at_middle();

  nn::TensorMap tensors;
  nn::TransformerConfig blocks;
  nn::TransformerConfig later_blocks = {.layers = 0};
  int64_t width;
  int64_t patch;
  /// What is added to the patches' tokens, and the tokens that precede them.
  Tensor positions;
  Tensor leading;

 private:
  void add_embeddings(const Json& config, const NamedWeights& theirs);
  void add_block(const NamedWeights& theirs, const std::string& block);
};

void VitWeights::add_embeddings(const Json& config, const NamedWeights& theirs) {
  const auto projection = [&](const std::string& part) {
    return theirs.at(
        {"embeddings.patch_embeddings.projection." + part, "patch_embed.proj." + part});
  };
  width = projection("weight").size(0);
  patch = projection("weight").size(2);
  if (kEncoderPixels % patch != 0)
    refuse("its patches of {} pixels do not divide {}", patch, kEncoderPixels);
  tensors["patches.weight"] = projection("weight").permute({0, 2, 3, 1}).flatten(1).contiguous();
  tensors["patches.bias"] = projection("bias");

  const Tensor stored = theirs.at({"embeddings.position_embeddings", "pos_embed"})[0];
  const auto grid = static_cast<int64_t>(std::sqrt(static_cast<double>(stored.size(0))));
  const int64_t placed = stored.size(0) - grid * grid;
  leading = theirs.at({"embeddings.cls_token", "cls_token"})[0];
  const Tensor registers = theirs.find({"embeddings.register_tokens", "reg_token"});
  if (registers.defined()) leading = at::cat({leading, registers[0]});
  // The leading tokens may have no positions, or only the first may have one.
  leading =
      at::cat({leading.slice(0, 0, placed) + stored.slice(0, 0, placed), leading.slice(0, placed)});
  positions = stored.slice(0, placed);

  // A model that was trained on another size of image has its positions interpolated.
  const int64_t wanted = kEncoderPixels / patch;
  if (grid == wanted) return;
  const Tensor planes = positions.t().reshape({1, width, grid, grid});
  const std::array size = {wanted, wanted};
  const std::string type = config.value("model_type", "");
  const bool antialiases = type != "dinov2" && type != "vit";
  const Tensor resized = antialiases ? at::_upsample_bicubic2d_aa(planes, size, false)
                                     : at::upsample_bicubic2d(planes, size, false);
  positions = resized[0].flatten(1).t();
}

void VitWeights::add_block(const NamedWeights& theirs, const std::string& block) {
  const std::string ours = fmt::format("blocks.{}.", blocks.layers);
  ++blocks.layers;
  if (theirs.has(block + "attn.q_norm.weight") || theirs.has(block + "mlp.norm.weight"))
    refuse("its blocks have further norms");
  for (const std::string part : {".weight", ".bias"}) {
    const auto named = [&](const char* name) { return block + name + part; };
    const auto scaled = [&](const Tensor& values, int number) {
      const Tensor scale = theirs.find({fmt::format("{}layer_scale{}.lambda1", block, number),
                                        fmt::format("{}ls{}.gamma", block, number)});
      if (!scale.defined()) return values;
      return values * (values.dim() == 2 ? scale.unsqueeze(1) : scale);
    };
    Tensor joined = theirs.find({named("attn.qkv")});
    if (theirs.has(named("attention.attention.query"))) {
      joined = at::cat({theirs.at({named("attention.attention.query")}),
                        theirs.at({named("attention.attention.key")}),
                        theirs.at({named("attention.attention.value")})});
    }
    if (!joined.defined()) joined = at::zeros({3 * width});
    tensors[ours + "query" + part] = joined.slice(0, 0, width);
    tensors[ours + "key_value" + part] = joined.slice(0, width);
    tensors[ours + "attention_output" + part] =
        scaled(theirs.at({named("attention.output.dense"), named("attn.proj")}), 1);
    tensors[ours + "attention_norm" + part] =
        theirs.at({named("norm1"), named("layernorm_before")});
    tensors[ours + "up" + part] =
        theirs.at({named("mlp.fc1"), named("mlp.weights_in"), named("intermediate.dense")});
    tensors[ours + "down" + part] =
        scaled(theirs.at({named("mlp.fc2"), named("mlp.weights_out"), named("output.dense")}), 2);
    tensors[ours + "output_norm" + part] = theirs.at({named("norm2"), named("layernorm_after")});
  }
  blocks.feed_forward = tensors[ours + "down.weight"].size(1);
  blocks.activation = tensors[ours + "up.weight"].size(0) == blocks.feed_forward
                          ? nn::HiddenActivation::kGelu
                          : nn::HiddenActivation::kSwiGlu;
}

VitWeights::VitWeights(const Json& config, const NamedWeights& theirs) {
  add_embeddings(config, theirs);
  while (true) {
    const std::string block =
        fmt::format("{}{}.", theirs.has("cls_token") ? "blocks." : "encoder.layer.", blocks.layers);
    if (!theirs.find({block + "norm1.weight", block + "layernorm_before.weight"}).defined()) break;
    add_block(theirs, block);
  }
  if (blocks.layers == 0 || theirs.has("norm_pre.weight") ||
      config.value("hidden_act", "gelu") != "gelu")
    refuse("its blocks are of another kind");
  for (const std::string part : {".weight", ".bias"})
    tensors["norm" + part] = theirs.at({"layernorm" + part, "norm" + part});
  // timm stores no count of heads. They are 64 wide, except in its ViT-H.
  const int64_t usual = width == 1280 ? 16 : width / 64;
  blocks.heads = config.value("num_attention_heads",
                              config.value("model_args", Json::object()).value("num_heads", usual));
  blocks.norm_epsilon = config.value("layer_norm_eps", 1e-6);
  blocks.norm_first = true;
}

void VitWeights::cut_at_middle() {
  if (blocks.layers < 4) refuse("it has too few layers for --pooling middle");
  later_blocks = blocks;
  later_blocks.layers = blocks.layers / 2 - blocks.layers / 3;
  blocks.layers /= 3;
  nn::TensorMap later;
  for (int64_t layer = 0; layer < later_blocks.layers; ++layer) {
    const std::string prefix = fmt::format("blocks.{}.", blocks.layers + layer);
    for (const auto& [name, tensor] : tensors) {
      if (name.starts_with(prefix))
        later[fmt::format("later_blocks.{}.{}", layer, name.substr(prefix.size()))] = tensor;
    }
  }
  tensors.merge(later);
}

class Vit {
 public:
  Vit(VitWeights weights, PatchPooling pooling, const nn::Hardware& hardware)
      : parameters_(std::move(weights.tensors), at::Device(hardware.device)),
        patch_(weights.patch),
        pooling_(pooling),
        patches_(parameters_, "patches", 3 * patch_ * patch_, weights.width),
        blocks_(parameters_, "blocks", weights.width, weights.blocks, hardware.precision),
        later_blocks_(parameters_, "later_blocks", weights.width, weights.later_blocks,
                      hardware.precision),
        norm_(parameters_, "norm", weights.width, weights.blocks.norm_epsilon),
        positions_(weights.positions.to(parameters_.device(), blocks_.type())),
        leading_(weights.leading.to(parameters_.device(), blocks_.type())) {}

  Tensor operator()(const Tensor& pixels) const {
    const int64_t count = pixels.size(0);
    const int64_t grid = pixels.size(1) / patch_;
    const Tensor pieces =
        pixels.to(blocks_.type()).view({count, grid, patch_, grid, 3 * patch_}).transpose(2, 3);
    const Tensor embedded =
        patches_(pieces.reshape({count * grid * grid, -1})).view({count, grid * grid, -1}) +
        positions_;
    const Tensor tokens = at::cat({leading_.expand({count, -1, -1}), embedded}, 1);
    const Tensor offsets = at::arange(count + 1) * tokens.size(1);
    if (pooling_ == PatchPooling::kCls)
      return norm_(blocks_(tokens.flatten(0, 1), {offsets}, nn::Readout::firsts(offsets)));
    const auto normalised = [&](const Tensor& rows) {
      return norm_(rows).view(tokens.sizes()).to(at::kFloat);
    };
    const Tensor stream = blocks_(tokens.flatten(0, 1), {offsets});
    const Tensor states = normalised(stream);
    Tensor mean = states.slice(1, leading_.size(0)).mean(1);
    if (pooling_ == PatchPooling::kMean) return mean;
    if (pooling_ == PatchPooling::kBoth) return at::cat({states.select(1, 0), mean}, 1);
    const Tensor later = normalised(later_blocks_(stream, {offsets})).slice(1, leading_.size(0));
    const Tensor later_mean = later.mean(1);
    return at::cat({mean, later_mean, (later - later_mean.unsqueeze(1)).square_().mean(1).sqrt_()},
                   1);
  }

 private:
  nn::Parameters parameters_;
  int64_t patch_;
  PatchPooling pooling_;
  nn::Linear patches_;
  nn::Transformer blocks_;
  nn::Transformer later_blocks_;
  nn::LayerNorm norm_;
  Tensor positions_;
  Tensor leading_;
};

}  // namespace

EncoderNetwork build_vit(NetworkSource source) {
  VitWeights weights(source.config, NamedWeights(std::move(source.weights),
                                                 {"vit.", "dinov2.", "dinov2_with_registers."}));
  if (source.pooling == PatchPooling::kMiddle) weights.cut_at_middle();
  const auto vit = std::make_shared<const Vit>(std::move(weights), source.pooling, source.hardware);
  const bool on_cpu = source.hardware.device == "cpu";
  EncoderNetwork network{.encode = [vit](const Tensor& pixels) { return (*vit)(pixels); },
                         .batch = on_cpu ? 2 : 64};
  // Reading the class tokens alone sends their positions to the device, which a CUDA graph cannot.
  if (!on_cpu && source.pooling != PatchPooling::kCls)
    network.encode = kernels::cuda::replayed(network.encode);
  return network;
}

}  // namespace tissueformer::histology
