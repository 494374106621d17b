// Highway includes this once for each target, hence the toggling guard.
#if defined(TISSUEFORMER_ROWS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TISSUEFORMER_ROWS_INL_H_
#undef TISSUEFORMER_ROWS_INL_H_
#else
#define TISSUEFORMER_ROWS_INL_H_
#endif

#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

#include <algorithm>

#include "kernels/cpu/simd.h"

HWY_BEFORE_NAMESPACE();
namespace tissueformer::kernels::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using Halves = hn::Rebind<hwy::bfloat16_t, Floats>;
using Vector = hn::Vec<Floats>;

/// Scratch rows are padded to this many floats, which is whole pairs of vectors on every target.
constexpr int64_t kPadding = 32;

HWY_INLINE int64_t padded(int64_t count) {
  return (count + kPadding - 1) / kPadding * kPadding;
}

HWY_INLINE int64_t lanes() {
  return static_cast<int64_t>(hn::Lanes(Floats()));
}

/// This thread's scratch memory, valid until the next call.
inline float* scratch(int64_t size) {
  thread_local hwy::AlignedVector<float> memory;
  if (std::ssize(memory) < size) memory.resize(size);
  return memory.data();
}

/// Copies a row to fp32 scratch, and zeroes the padding.
HWY_INLINE void load_row(RowsView row, int64_t count, float* HWY_RESTRICT to) {
  const Floats d;
  const auto* halves = static_cast<const hwy::bfloat16_t*>(row.data);
  const auto* floats = static_cast<const float*>(row.data);
  int64_t i = 0;
  for (; i + lanes() <= count; i += lanes()) {
    hn::Store(
        row.is_bf16 ? hn::PromoteTo(d, hn::LoadU(Halves(), halves + i)) : hn::LoadU(d, floats + i),
        d, to + i);
  }
  for (; i < count; ++i) to[i] = row.is_bf16 ? hwy::F32FromBF16(halves[i]) : floats[i];
  std::fill(to + count, to + padded(count), 0.F);
}

HWY_INLINE void store_row(const float* HWY_RESTRICT from, int64_t count, RowsView row) {
  if (!row.is_bf16) {
    std::copy_n(from, count, static_cast<float*>(row.data));
    return;
  }
  auto* halves = static_cast<hwy::bfloat16_t*>(row.data);
  int64_t i = 0;
  for (; i + lanes() <= count; i += lanes()) {
    hn::StoreU(hn::DemoteTo(Halves(), hn::Load(Floats(), from + i)), Halves(), halves + i);
  }
  for (; i < count; ++i) halves[i] = hwy::BF16FromF32(from[i]);
}

/// The sum of products of two padded scratch rows.
HWY_INLINE float dot(const float* a, const float* b, int64_t count) {
  const Floats d;
  Vector even = hn::Zero(d);
  Vector odd = hn::Zero(d);
  for (int64_t i = 0; i < padded(count); i += 2 * lanes()) {
    even = hn::MulAdd(hn::Load(d, a + i), hn::Load(d, b + i), even);
    odd = hn::MulAdd(hn::Load(d, a + i + lanes()), hn::Load(d, b + i + lanes()), odd);
  }
  return hn::ReduceSum(d, hn::Add(even, odd));
}

}  // namespace tissueformer::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
