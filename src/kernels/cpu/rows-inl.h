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
#include <array>

#include "kernels/cpu/simd.h"

HWY_BEFORE_NAMESPACE();
namespace tissueformer::kernels::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using Halves = hn::Rebind<hwy::bfloat16_t, Floats>;
using Vector = hn::Vec<Floats>;

constexpr int64_t kLanes = hn::MaxLanes(Floats());

/// Rounds up to whole vectors of every target.
HWY_INLINE int64_t padded(int64_t count) {
  return (count + 15) / 16 * 16;
}

/// This thread's scratch memory, valid until the next call.
inline float* scratch(int64_t size) {
  thread_local hwy::AlignedVector<float> memory;
  if (std::ssize(memory) < size) memory.resize(size);
  return memory.data();
}

/// The values from `first` on, in a row of `count`. Those past its end are zero.
HWY_INLINE Vector load_vector(RowsView row, int64_t first, int64_t count) {
  const Floats d;
  const auto load = [&](auto tag) HWY_ATTR {
    const auto* from = static_cast<const hn::TFromD<decltype(tag)>*>(row.data) + first;
    return HWY_LIKELY(first + kLanes <= count)
               ? hn::LoadU(tag, from)
               : hn::LoadN(tag, from, std::max<int64_t>(count - first, 0));
  };
  return row.is_bf16 ? hn::PromoteTo(d, load(Halves())) : load(d);
}

HWY_INLINE Vector load_vector(const float* row, int64_t first, int64_t count) {
  return load_vector(RowsView{const_cast<float*>(row)}, first, count);
}

HWY_INLINE void store_vector(Vector values, RowsView row, int64_t first, int64_t count) {
  const auto store = [&](auto tag, auto converted) HWY_ATTR {
    auto* to = static_cast<hn::TFromD<decltype(tag)>*>(row.data) + first;
    HWY_LIKELY(first + kLanes <= count)
    ? hn::StoreU(converted, tag, to) : hn::StoreN(converted, tag, to, count - first);
  };
  row.is_bf16 ? store(Halves(), hn::DemoteTo(Halves(), values)) : store(Floats(), values);
}

/// Coefficients come from the constant one upwards.
template <size_t kCount>
HWY_INLINE Vector polynomial(Vector x, const std::array<float, kCount>& coefficients) {
  Vector sum = hn::Set(Floats(), coefficients.back());
  HWY_UNROLL(8)
  for (size_t i = kCount - 1; i > 0; --i)
    sum = hn::MulAdd(sum, x, hn::Set(Floats(), coefficients[i - 1]));
  return sum;
}

}  // namespace tissueformer::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
