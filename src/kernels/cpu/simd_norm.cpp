#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd_norm.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must precede these.
#include <cmath>

#include "kernels/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tissueformer::kernels::simd::HWY_NAMESPACE {
namespace {

HWY_INLINE Vector mean_of(Vector sums, int64_t count) {
  return hn::SumOfLanes(Floats(), sums) * hn::Set(Floats(), 1 / static_cast<float>(count));
}

// Leaves the row centred in `x`, and returns the inverse of its standard deviation.
HWY_INLINE Vector centre(RowsView row, int64_t width, float epsilon, float* HWY_RESTRICT x) {
  const Floats d;
  Vector sums = hn::Zero(d);
  for (int64_t i = 0; i < width; i += kLanes) sums += load_vector(row, i, width);
  const Vector mean = mean_of(sums, width);
  Vector squares = hn::Zero(d);
  for (int64_t i = 0; i < width; i += kLanes) {
    Vector centred = load_vector(row, i, width) - mean;
    if (i + kLanes > width) centred = hn::IfThenElseZero(hn::FirstN(d, width - i), centred);
    hn::Store(centred, d, x + i);
    squares += centred * centred;
  }
  return hn::Set(d, 1.F) / hn::Sqrt(mean_of(squares, width) + hn::Set(d, epsilon));
}

void normalise_rows(NormRows rows, const float* bias, RowsView output) {
  const int64_t width = rows.width;
  float* x = scratch(padded(width));
  for (int64_t row = 0; row < rows.count; ++row) {
    const Vector scale = centre(rows.input.at(row), width, rows.epsilon, x);
    const RowsView to = output.at(row);
    for (int64_t i = 0; i < width; i += kLanes) {
      store_vector(hn::MulAdd(hn::Load(Floats(), x + i) * scale, load_vector(rows.gain, i, width),
                              load_vector(bias, i, width)),
                   to, i, width);
    }
  }
}

HWY_INLINE void add_to(float* sums, Vector values, int64_t first, int64_t count) {
  store_vector(load_vector(sums, first, count) + values, {sums}, first, count);
}

void normalise_rows_backward(NormRows rows, RowsView output_gradient, RowsView input_gradient,
                             float* gain_gradient, float* bias_gradient) {
  const Floats d;
  const int64_t width = rows.width;
  float* x = scratch(2 * padded(width));
  float* d_normalised = x + padded(width);
  for (int64_t row = 0; row < rows.count; ++row) {
    const Vector scale = centre(rows.input.at(row), width, rows.epsilon, x);
    const RowsView from = output_gradient.at(row);
    Vector sums = hn::Zero(d);
    Vector products = sums;
    for (int64_t i = 0; i < width; i += kLanes) {
      const Vector normalised = hn::Load(d, x + i) * scale;
      const Vector dy = load_vector(from, i, width);
      add_to(gain_gradient, dy * normalised, i, width);
      add_to(bias_gradient, dy, i, width);
      const Vector gained = dy * load_vector(rows.gain, i, width);
      hn::Store(gained, d, d_normalised + i);
      sums += gained;
      products += gained * normalised;
    }
    const Vector mean = mean_of(sums, width);
    const Vector along_x = mean_of(products, width) * scale;
    const RowsView to = input_gradient.at(row);
    for (int64_t i = 0; i < width; i += kLanes) {
      store_vector((hn::Load(d, d_normalised + i) - mean - hn::Load(d, x + i) * along_x) * scale,
                   to, i, width);
    }
  }
}

void add_block_of_rows(RowsView rows, int64_t count, int64_t width, RowsView passed, RowsView kept,
                       float* sums) {
  for (int64_t row = 0; row < count; ++row) {
    for (int64_t i = 0; i < width; i += kLanes) {
      Vector values = load_vector(rows.at(row), i, width);
      if (passed.data != nullptr) {
        values =
            hn::IfThenElseZero(load_vector(passed.at(row), i, width) > hn::Zero(Floats()), values);
        store_vector(values, kept.at(row), i, width);
      }
      add_to(sums, values, i, width);
    }
  }
}

}  // namespace
}  // namespace tissueformer::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tissueformer::kernels::simd {

HWY_EXPORT(normalise_rows);
HWY_EXPORT(normalise_rows_backward);
HWY_EXPORT(add_block_of_rows);

void normalise(const NormRows& rows, const float* bias, RowsView output) {
  HWY_DYNAMIC_DISPATCH(normalise_rows)(rows, bias, output);
}

void normalise_backward(const NormRows& rows, RowsView output_gradient, RowsView input_gradient,
                        float* gain_gradient, float* bias_gradient) {
  HWY_DYNAMIC_DISPATCH(normalise_rows_backward)(rows, output_gradient, input_gradient,
                                                gain_gradient, bias_gradient);
}

void add_rows(RowsView rows, int64_t count, int64_t width, RowsView passed, RowsView kept,
              float* sums) {
  HWY_DYNAMIC_DISPATCH(add_block_of_rows)(rows, count, width, passed, kept, sums);
}

}  // namespace tissueformer::kernels::simd
#endif
