#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd_sparse.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must precede this.
#include "kernels/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tissueformer::kernels::simd::HWY_NAMESPACE {
namespace {

// Both take two vectors of columns at a time, so that one side stays in registers for a whole row.

void multiply_block(const SparseBlock& sparse, const float* dense, float* output) {
  const Floats d;
  const int64_t width = sparse.width;
  for (int64_t row = sparse.begin; row < sparse.end; ++row) {
    const int64_t first = sparse.offsets[row];
    const int64_t end = sparse.offsets[row + 1];
    float* to = output + row * width;
    int64_t column = 0;
    for (; column + 2 * kLanes <= width; column += 2 * kLanes) {
      Vector low = hn::Zero(d);
      Vector high = hn::Zero(d);
      for (int64_t i = first; i < end; ++i) {
        const float* from = dense + sparse.indices[i] * width + column;
        const Vector weight = hn::Set(d, sparse.values[i]);
        low = hn::MulAdd(weight, hn::LoadU(d, from), low);
        high = hn::MulAdd(weight, hn::LoadU(d, from + kLanes), high);
      }
      hn::StoreU(low, d, to + column);
      hn::StoreU(high, d, to + column + kLanes);
    }
    for (; column < width; ++column) {
      to[column] = 0;
      for (int64_t i = first; i < end; ++i) {
        to[column] += sparse.values[i] * dense[sparse.indices[i] * width + column];
      }
    }
  }
}

void add_transposed_block(const SparseBlock& sparse, const float* dense, float* output) {
  const Floats d;
  const int64_t width = sparse.width;
  const int32_t* indices = sparse.indices;
  const float* values = sparse.values;
  for (int64_t row = sparse.begin; row < sparse.end; ++row) {
    const int64_t first = sparse.offsets[row];
    const int64_t end = sparse.offsets[row + 1];
    const float* from = dense + row * width;
    int64_t column = 0;
    for (; column + 2 * kLanes <= width; column += 2 * kLanes) {
      const Vector low = hn::LoadU(d, from + column);
      const Vector high = hn::LoadU(d, from + column + kLanes);
      for (int64_t i = first; i < end; ++i) {
        float* to = output + indices[i] * width + column;
        const Vector weight = hn::Set(d, values[i]);
        hn::StoreU(hn::MulAdd(weight, low, hn::LoadU(d, to)), d, to);
        hn::StoreU(hn::MulAdd(weight, high, hn::LoadU(d, to + kLanes)), d, to + kLanes);
      }
    }
    for (; column < width; ++column) {
      for (int64_t i = first; i < end; ++i) {
        output[indices[i] * width + column] += values[i] * from[column];
      }
    }
  }
}

}  // namespace
}  // namespace tissueformer::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tissueformer::kernels::simd {

HWY_EXPORT(multiply_block);
HWY_EXPORT(add_transposed_block);

void multiply(const SparseBlock& sparse, const float* dense, float* output) {
  HWY_DYNAMIC_DISPATCH(multiply_block)(sparse, dense, output);
}

void add_transposed_product(const SparseBlock& sparse, const float* dense, float* output) {
  HWY_DYNAMIC_DISPATCH(add_transposed_block)(sparse, dense, output);
}

}  // namespace tissueformer::kernels::simd
#endif
