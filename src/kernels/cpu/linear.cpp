#include <ATen/ops/empty.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/threshold_backward.h>
#include <dnnl.hpp>
#include <torch/csrc/autograd/custom_function.h>

#include <mutex>

#include "kernels/cpu/ops.h"
#include "kernels/reference.h"

namespace tissueformer::kernels {

struct PackedWeight {
  struct Copy {
    dnnl::memory memory;
    int64_t version = -1;
    std::mutex mutex;
  };
  Copy forward;
  Copy backward;
};

std::shared_ptr<PackedWeight> make_packed_weight() {
  return std::make_shared<PackedWeight>();
}

namespace cpu {
namespace {

using Description = dnnl::memory::desc;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

dnnl::memory::data_type type_of(const Tensor& tensor) {
  return tensor.scalar_type() == at::kBFloat16 ? dnnl::memory::data_type::bf16
                                               : dnnl::memory::data_type::f32;
}

dnnl::memory view(const Tensor& matrix) {
  return {Description(matrix.sizes().vec(), type_of(matrix), matrix.strides().vec()), engine(),
          matrix.data_ptr()};
}

struct Epilogue {
  Tensor bias = {};
  Activation activation = Activation::kNone;
  Tensor residual = {};
};

// left x right. With `packed`, `right` is a weight, converted and laid out once for each version.
Tensor product(const Tensor& left, const Tensor& right, at::ScalarType result_type,
               PackedWeight::Copy* packed, const Epilogue& epilogue = {}) {
  const Tensor result = at::empty({left.size(0), right.size(1)}, result_type);
  std::unordered_map<int, dnnl::memory> arguments = {
      {DNNL_ARG_SRC, view(left)}, {DNNL_ARG_WEIGHTS, view(right)}, {DNNL_ARG_DST, view(result)}};
  if (epilogue.bias.defined()) arguments[DNNL_ARG_BIAS] = view(epilogue.bias.unsqueeze(0));
  dnnl::post_ops after;
  if (epilogue.residual.defined()) {
    const dnnl::memory residual = view(epilogue.residual);
    after.append_binary(dnnl::algorithm::binary_add, residual.get_desc());
    arguments[DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1] = residual;
  } else if (epilogue.activation == Activation::kRelu) {
    after.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
  } else if (epilogue.activation == Activation::kGelu) {
    after.append_eltwise(dnnl::algorithm::eltwise_gelu_erf, 0, 0);
  }
  dnnl::primitive_attr attributes;
  attributes.set_post_ops(after);

  dnnl::memory& weights = arguments[DNNL_ARG_WEIGHTS];
  const dnnl::matmul::primitive_desc plan(
      engine(), arguments[DNNL_ARG_SRC].get_desc(),
      packed == nullptr
          ? weights.get_desc()
          : Description(right.sizes().vec(), type_of(left), dnnl::memory::format_tag::any),
      epilogue.bias.defined() ? arguments[DNNL_ARG_BIAS].get_desc() : Description(),
      arguments[DNNL_ARG_DST].get_desc(), attributes);

  dnnl::stream stream(engine());
  if (packed != nullptr) {
    const std::scoped_lock lock(packed->mutex);
    if (!packed->memory || packed->memory.get_desc() != plan.weights_desc()) {
      packed->memory = dnnl::memory(plan.weights_desc(), engine());
      packed->version = -1;
    }
    if (std::exchange(packed->version, right._version()) != right._version()) {
      dnnl::reorder(weights, packed->memory).execute(stream, weights, packed->memory);
    }
    weights = packed->memory;
  }
  dnnl::matmul(plan).execute(stream, arguments);
  stream.wait();
  return result;
}

struct Held : torch::CustomClassHolder {
  explicit Held(std::shared_ptr<PackedWeight> weight) : packed(std::move(weight)) {}
  std::shared_ptr<PackedWeight> packed;
};

struct Linear : torch::autograd::Function<Linear> {
  static Tensor forward(AutogradContext* context, const Tensor& x, const Tensor& weight,
                        const Tensor& bias, const std::optional<Tensor>& residual,
                        Activation activation, const std::shared_ptr<PackedWeight>& packed) {
    Tensor y = product(x, weight.t(), x.scalar_type(), &packed->forward,
                       {bias, activation, residual.value_or(Tensor())});
    context->save_for_backward({x, weight, activation == Activation::kRelu ? y : Tensor()});
    context->saved_data["packed"] = c10::IValue::make_capsule(c10::make_intrusive<Held>(packed));
    context->saved_data["residual"] = residual.has_value();
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const auto saved = context->get_saved_variables();
    const Tensor& x = saved[0];
    const Tensor dy = saved[2].defined() ? at::threshold_backward(gradients[0], saved[2], 0)
                                         : gradients[0].contiguous();
    const auto held =
        c10::static_intrusive_pointer_cast<Held>(context->saved_data["packed"].toCapsule());
    return {product(dy, saved[1], x.scalar_type(), &held->packed->backward),
            product(dy.t(), x, at::kFloat, nullptr),
            dy.sum(0).to(at::kFloat),
            context->saved_data["residual"].toBool() ? dy : Tensor(),
            {},
            {}};
  }
};

}  // namespace

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias, Activation activation,
              const Tensor& residual, const std::shared_ptr<PackedWeight>& packed) {
  // GELU's gradient needs its input, so it can be fused only when there is no backward pass.
  const bool fused = activation == Activation::kRelu ||
                     (activation == Activation::kGelu && !at::GradMode::is_enabled());
  const auto added = residual.defined() ? std::optional(residual.contiguous()) : std::nullopt;
  const Tensor y = Linear::apply(x.contiguous(), weight, bias, added,
                                 fused ? activation : Activation::kNone, packed);
  return fused ? y : reference::activate(y, activation);
}

bool has_fast_bf16() {
  const auto wanted = static_cast<unsigned>(dnnl::cpu_isa::avx512_core_bf16);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & wanted) == wanted;
}

}  // namespace cpu
}  // namespace tissueformer::kernels
