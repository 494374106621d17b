#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd_int8.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must precede this.
#include "kernels/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tissueformer::kernels::simd::HWY_NAMESPACE {
namespace {

using Integers = hn::RebindToSigned<Floats>;
constexpr int64_t kBlockVectors = kRotatedBlock / kLanes;
using Block = std::array<Vector, kBlockVectors>;

// The fast Walsh-Hadamard transform. It lengthens the block by the root of its size.
HWY_INLINE void rotate(Block& block) {
  const Floats d;
  const Integers integers;
  HWY_UNROLL(4)
  for (int32_t span = 1; span < kLanes; span *= 2) {
    const auto lanes = hn::Iota(integers, 0);
    const auto partners = hn::IndicesFromVec(d, hn::Xor(lanes, hn::Set(integers, span)));
    const Vector signs =
        hn::IfThenElse(hn::RebindMask(d, hn::TestBit(lanes, hn::Set(integers, span))),
                       hn::Set(d, -1.F), hn::Set(d, 1.F));
    HWY_UNROLL(16)
    for (Vector& part : block) part = hn::MulAdd(part, signs, hn::TableLookupLanes(part, partners));
  }
  HWY_UNROLL(5)
  for (int64_t span = 1; span < kBlockVectors; span *= 2) {
    HWY_UNROLL(16)
    for (int64_t i = 0; i < kBlockVectors; ++i) {
      if (i / span % 2 == 1) continue;
      const Vector difference = block[i] - block[i + span];
      block[i] += block[i + span];
      block[i + span] = difference;
    }
  }
}

struct Range {
  float lowest;
  float highest;
};

// `rotated` has room for whole blocks.
HWY_INLINE Range rotate_row(const auto* row, int64_t width, float* rotated) {
  const Floats d;
  Vector lowest = hn::Zero(d);
  Vector highest = lowest;
  const auto rotate_block = [&](const auto* from, float* to) HWY_ATTR {
    Block block;
    HWY_UNROLL(16)
    for (int64_t i = 0; i < kBlockVectors; ++i) block[i] = load(from + i * kLanes);
    rotate(block);
    HWY_UNROLL(16)
    for (int64_t i = 0; i < kBlockVectors; ++i) {
      lowest = hn::Min(lowest, block[i]);
      highest = hn::Max(highest, block[i]);
      store(block[i], to + i * kLanes);
    }
  };
  int64_t first = 0;
  for (; first + kRotatedBlock <= width; first += kRotatedBlock)
    rotate_block(row + first, rotated + first);
  if (first < width) {
    for (int64_t i = first; i < first + kRotatedBlock; i += kLanes)
      store(load(row + i, std::max<int64_t>(width - i, 0)), rotated + i);
    rotate_block(rotated + first, rotated + first);
  }
  return {hn::ReduceMin(d, lowest), hn::ReduceMax(d, highest)};
}

void quantise_rows(RowsView rows, int64_t count, int64_t width, bool are_weights,
                   QuantisedRows into) {
  const Floats d;
  const hn::Rebind<uint8_t, Floats> bytes;
  float* rotated = scratch(into.stride);
  for (int64_t row = 0; row < count; ++row) {
    Range range{};
    typed(rows.at(row),
          [&](const auto* values) HWY_ATTR { range = rotate_row(values, width, rotated); });
    const auto [lowest, highest] = range;
    const float offset = are_weights ? 0 : lowest;
    const float step = are_weights ? std::max(highest, -lowest) / 127 : (highest - lowest) / 255;
    const Vector per_step = hn::Set(d, step > 1e-30F ? 1 / step : 0);
    const Vector start = hn::Set(d, offset) * per_step;
    uint8_t* to = into.bytes + row * into.stride;
    auto sums = hn::Zero(Integers());
    HWY_UNROLL(4)
    for (int64_t i = 0; i < into.stride; i += kLanes) {
      const auto steps =
          hn::NearestIntInRange(Integers(), hn::MulSub(hn::Load(d, rotated + i), per_step, start));
      sums += steps;
      hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(hn::RebindToUnsigned<Floats>(), steps)), bytes,
                 to + i);
    }
    // The weights make up for both rotations' lengthening.
    into.steps[row] = are_weights ? step / kRotatedBlock : step;
    into.offsets[row] = are_weights
                            ? into.steps[row] * static_cast<float>(hn::ReduceSum(Integers(), sums))
                            : offset;
  }
}

// Within 0.0004 of the exact one, which is far less than the rounding before it.
HWY_INLINE Vector gelu(Vector x) {
  const Floats d;
  const Vector near = hn::Clamp(x, hn::Set(d, -3.75F), hn::Set(d, 3.75F));
  const Vector slope =
      polynomial<7>(near * near, {0.398377867F, -0.0653379319F, 0.0091565237F, -0.000901183526F,
                                  5.78276583e-05F, -2.143192e-06F, 3.44375557e-08F});
  return x * hn::MulAdd(near, slope, hn::Set(d, 0.5F));
}

// `finish(y, place, count)` gives what is stored at that place of the output.
HWY_INLINE void dequantise_then(const IntegerProducts& products, auto* output, int64_t stride,
                                const auto& finish) {
  const Floats d;
  const float* weight_steps = products.weights.steps;
  const float* weight_sums = products.weights.offsets;
  const float* bias = products.bias;
  for (int64_t row = 0; row < products.rows; ++row) {
    const Vector step = hn::Set(d, products.activations.steps[row]);
    const Vector offset = hn::Set(d, products.activations.offsets[row]);
    const int32_t* sums = products.sums + row * products.stride;
    each_vector(products.columns, [&](int64_t i, auto n) HWY_ATTR {
      const Vector y = hn::MulAdd(hn::ConvertTo(d, hn::LoadU(Integers(), sums + i)),
                                  step * load(weight_steps + i),
                                  hn::MulAdd(offset, load(weight_sums + i), load(bias + i, n)));
      store(finish(y, row * stride + i, n), output + row * stride + i, n);
    });
  }
}

void dequantise_rows(const IntegerProducts& products, RowsView output) {
  typed(output, [&]<class T>(T* to) HWY_ATTR {
    const auto then = [&](const auto& finish)
                          HWY_ATTR { dequantise_then(products, to, output.stride, finish); };
    if (const auto* residual = static_cast<const T*>(products.residual)) {
      then([=](Vector y, int64_t place, auto n) HWY_ATTR { return y + load(residual + place, n); });
    } else if (products.gelu) {
      then([](Vector y, auto...) HWY_ATTR { return gelu(y); });
    } else if (products.relu) {
      then([](Vector y, auto...) HWY_ATTR { return hn::ZeroIfNegative(y); });
    } else {
      then([](Vector y, auto...) HWY_ATTR { return y; });
    }
  });
}

}  // namespace
}  // namespace tissueformer::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tissueformer::kernels::simd {

HWY_EXPORT(quantise_rows);
HWY_EXPORT(dequantise_rows);

void quantise(RowsView rows, int64_t count, int64_t width, bool are_weights,
              const QuantisedRows& into) {
  HWY_DYNAMIC_DISPATCH(quantise_rows)(rows, count, width, are_weights, into);
}

void dequantise(const IntegerProducts& products, RowsView output) {
  HWY_DYNAMIC_DISPATCH(dequantise_rows)(products, output);
}

}  // namespace tissueformer::kernels::simd
#endif
