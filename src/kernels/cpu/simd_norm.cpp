#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd_norm.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must precede these.
#include <cmath>

#include "kernels/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tissueformer::kernels::simd::HWY_NAMESPACE {
namespace {

// The loops here are plain enough for the compiler to vectorise for each target.

// Leaves the row centred in `x`, and returns the inverse of its standard deviation.
HWY_INLINE float centre(const NormRows& rows, int64_t row, const float* ones, float* x) {
  const auto width = static_cast<float>(rows.width);
  load_row(rows.input.at(row), rows.width, x);
  const float mean = dot(x, ones, rows.width) / width;
  for (int64_t i = 0; i < rows.width; ++i) x[i] -= mean;
  return 1 / std::sqrt(dot(x, x, rows.width) / width + rows.epsilon);
}

void normalise_rows(const NormRows& rows, const float* bias, RowsView output) {
  const int64_t width = rows.width;
  float* ones = scratch(2 * padded(width));
  float* HWY_RESTRICT x = ones + padded(width);
  std::fill_n(ones, padded(width), 1.F);
  for (int64_t row = 0; row < rows.count; ++row) {
    const float scale = centre(rows, row, ones, x);
    for (int64_t i = 0; i < width; ++i) x[i] = x[i] * scale * rows.gain[i] + bias[i];
    store_row(x, width, output.at(row));
  }
}

void normalise_rows_backward(const NormRows& rows, RowsView output_gradient,
                             RowsView input_gradient, float* HWY_RESTRICT gain_gradient,
                             float* HWY_RESTRICT bias_gradient) {
  const int64_t width = rows.width;
  float* ones = scratch(3 * padded(width));
  float* HWY_RESTRICT x = ones + padded(width);
  float* HWY_RESTRICT dy = x + padded(width);
  std::fill_n(ones, padded(width), 1.F);
  for (int64_t row = 0; row < rows.count; ++row) {
    const float scale = centre(rows, row, ones, x);
    load_row(output_gradient.at(row), width, dy);
    for (int64_t i = 0; i < width; ++i) {
      x[i] *= scale;
      gain_gradient[i] += dy[i] * x[i];
      bias_gradient[i] += dy[i];
      dy[i] *= rows.gain[i];
    }
    const float mean = dot(dy, ones, width) / static_cast<float>(width);
    const float along_x = dot(dy, x, width) / static_cast<float>(width);
    for (int64_t i = 0; i < width; ++i) dy[i] = (dy[i] - mean - x[i] * along_x) * scale;
    store_row(dy, width, input_gradient.at(row));
  }
}

}  // namespace
}  // namespace tissueformer::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tissueformer::kernels::simd {

HWY_EXPORT(normalise_rows);
HWY_EXPORT(normalise_rows_backward);

void normalise(const NormRows& rows, const float* bias, RowsView output) {
  HWY_DYNAMIC_DISPATCH(normalise_rows)(rows, bias, output);
}

void normalise_backward(const NormRows& rows, RowsView output_gradient, RowsView input_gradient,
                        float* gain_gradient, float* bias_gradient) {
  HWY_DYNAMIC_DISPATCH(normalise_rows_backward)(rows, output_gradient, input_gradient,
                                                gain_gradient, bias_gradient);
}

}  // namespace tissueformer::kernels::simd
#endif
