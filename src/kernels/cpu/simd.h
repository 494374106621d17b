#pragma once

#include <cstdint>

// Vector kernels on raw memory, compiled for each instruction set and chosen at run time. They are
// apart from the tensor code so that LibTorch's headers are not compiled once a target.

namespace tissueformer::kernels::simd {

/// Rows of fp32 or bf16.
struct RowsView {
  void* data = nullptr;
  int64_t stride = 0;
  bool is_bf16 = false;

  RowsView at(int64_t row, int64_t column = 0) const {
    return {static_cast<char*>(data) + (row * stride + column) * (is_bf16 ? 2 : 4), stride,
            is_bf16};
  }
};

/// One head of one sequence.
struct Head {
  int64_t query_count;
  int64_t key_count;
  int64_t size;
  RowsView queries;
  RowsView keys;
  RowsView values;
};

struct Attended {
  RowsView output;
  /// For each query, the base-2 log of its softmax's denominator.
  float* log_sums;
};

void attend(const Head& head, const Attended& result);
/// Writes to the views of `gradients`.
void attend_backward(const Head& head, const Attended& result, RowsView output_gradient,
                     const Head& gradients);

struct NormRows {
  int64_t count;
  int64_t width;
  float epsilon;
  RowsView input;
  const float* gain;
};

void normalise(const NormRows& rows, const float* bias, RowsView output);
/// Adds to the gradients of the gain and bias.
void normalise_backward(const NormRows& rows, RowsView output_gradient, RowsView input_gradient,
                        float* gain_gradient, float* bias_gradient);

/// Adds up the rows. With `passed`, first zeroes the entries where that is not positive, and writes
/// the result to `kept`.
void add_rows(RowsView rows, int64_t count, int64_t width, RowsView passed, RowsView kept,
              float* sums);

/// Rows are rotated in blocks of this many values, and padded with zeros to whole blocks.
inline constexpr int64_t kRotatedBlock = 128;

/// Rows of 8-bit values. A value stands for offset + step x byte, by its row's offset and step.
struct QuantisedRows {
  uint8_t* bytes;
  int64_t stride;
  float* steps;
  float* offsets;
};

/// Rotates rows by a Hadamard matrix, which spreads their outliers evenly and keeps their products,
/// and rounds them. Those of activations are unsigned. Those of weights are signed, have no offset,
/// and get their sum in its place.
void quantise(RowsView rows, int64_t count, int64_t width, bool are_weights,
              const QuantisedRows& into);

/// The sums of products of quantised activations and weights, and what is to become of them.
struct IntegerProducts {
  const int32_t* sums;
  int64_t stride;
  int64_t rows;
  int64_t columns;
  QuantisedRows activations;
  QuantisedRows weights;
  const float* bias;
  /// Null, or laid out as the output is.
  const void* residual;
  bool relu;
  bool gelu;
};

void dequantise(const IntegerProducts& products, RowsView output);

/// The rows from `begin` to `end` of a CSR matrix, beside dense matrices of `width` columns.
struct SparseBlock {
  const int64_t* offsets;
  const int32_t* indices;
  const float* values;
  int64_t begin;
  int64_t end;
  int64_t width;
};

/// output[rows] = sparse x dense
void multiply(const SparseBlock& sparse, const float* dense, float* output);
/// output += sparse' x dense[rows]
void add_transposed_product(const SparseBlock& sparse, const float* dense, float* output);

}  // namespace tissueformer::kernels::simd
