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

HWY_INLINE Range rotate_row(RowsView row, int64_t width, float* HWY_RESTRICT rotated) {
  const Floats d;
  Vector lowest = hn::Zero(d);
  Vector highest = lowest;
  for (int64_t first = 0; first < width; first += kRotatedBlock) {
    Block block;
    HWY_UNROLL(16)
    for (int64_t i = 0; i < kBlockVectors; ++i)
      block[i] = load_vector(row, first + i * kLanes, width);
    rotate(block);
    HWY_UNROLL(16)
    for (int64_t i = 0; i < kBlockVectors; ++i) {
      lowest = hn::Min(lowest, block[i]);
      highest = hn::Max(highest, block[i]);
      hn::Store(block[i], d, rotated + first + i * kLanes);
    }
  }
  return {hn::ReduceMin(d, lowest), hn::ReduceMax(d, highest)};
}

void quantise_rows(RowsView rows, int64_t count, int64_t width, bool are_weights,
                   QuantisedRows into) {
  const Floats d;
  const hn::Rebind<uint8_t, Floats> bytes;
  float* rotated = scratch(into.stride);
  for (int64_t row = 0; row < count; ++row) {
    const auto [lowest, highest] = rotate_row(rows.at(row), width, rotated);
    const float offset = are_weights ? 0 : lowest;
    const float step = are_weights ? std::max(highest, -lowest) / 127 : (highest - lowest) / 255;
    const Vector per_step = hn::Set(d, step > 1e-30F ? 1 / step : 0);
    const Vector start = hn::Set(d, offset) * per_step;
    uint8_t* to = into.bytes + row * into.stride;
    auto sums = hn::Zero(Integers());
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

void dequantise_rows(IntegerProducts products, RowsView output) {
  const Floats d;
  const int64_t width = products.columns;
  for (int64_t row = 0; row < products.rows; ++row) {
    const Vector step = hn::Set(d, products.activations.steps[row]);
    const Vector offset = hn::Set(d, products.activations.offsets[row]);
    const int32_t* sums = products.sums + row * products.stride;
    const RowsView to = output.at(row);
    for (int64_t i = 0; i < width; i += kLanes) {
      Vector y = products.bias != nullptr ? load_vector(products.bias, i, width) : hn::Zero(d);
      y = hn::MulAdd(offset, hn::LoadU(d, products.weights.offsets + i), y);
      y = hn::MulAdd(hn::ConvertTo(d, hn::LoadU(Integers(), sums + i)),
                     step * hn::LoadU(d, products.weights.steps + i), y);
      if (products.relu) y = hn::ZeroIfNegative(y);
      if (products.gelu) y = gelu(y);
      if (products.residual.data != nullptr) y += load_vector(products.residual.at(row), i, width);
      store_vector(y, to, i, width);
    }
  }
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
