#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd_attention.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must precede these.
#include <hwy/contrib/math/math-inl.h>

#include <cmath>
#include <limits>

#include "kernels/cpu/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tissueformer::kernels::simd::HWY_NAMESPACE {
namespace {

// Queries are taken this many at a time, which keeps memory linear in the sequence's length.
constexpr int64_t kQueryBlock = kPadding;

// A padded fp32 matrix in scratch memory.
struct Tile {
  float* data;
  int64_t stride;
  float* row(int64_t index) const { return data + index * stride; }
};

class Tiles {
 public:
  explicit Tiles(int64_t size) : next_(scratch(size)) {}
  Tile take(int64_t rows, int64_t columns) {
    const Tile tile{next_, padded(columns)};
    next_ += padded(rows) * padded(columns);
    return tile;
  }

 private:
  float* next_;
};

// Also zeroes the rows up to a multiple of four, which products read.
void load(RowsView from, int64_t rows, int64_t columns, Tile to) {
  for (int64_t r = 0; r < rows; ++r) load_row(from.at(r), columns, to.row(r));
  std::fill(to.row(rows), to.row((rows + 3) / 4 * 4), 0.F);
}

void store(Tile from, int64_t rows, int64_t columns, RowsView to) {
  for (int64_t r = 0; r < rows; ++r) store_row(from.row(r), columns, to.at(r));
}

// Moves blocks of 4 x 4, and zeroes the padding of the result's rows.
void transpose(Tile from, int64_t rows, int64_t columns, Tile to) {
  const hn::FixedTag<float, 4> d;
  for (int64_t c = 0; c < columns; c += 4) {
    for (int64_t r = 0; r < to.stride; r += 4) {
      auto v0 = hn::Zero(d);
      auto v1 = v0;
      auto v2 = v0;
      auto v3 = v0;
      if (r < rows) {
        const auto a = hn::Load(d, from.row(r) + c);
        const auto b = hn::Load(d, from.row(r + 1) + c);
        const auto e = hn::Load(d, from.row(r + 2) + c);
        const auto f = hn::Load(d, from.row(r + 3) + c);
        const auto low_ae = hn::InterleaveLower(d, a, e);
        const auto low_bf = hn::InterleaveLower(d, b, f);
        const auto high_ae = hn::InterleaveUpper(d, a, e);
        const auto high_bf = hn::InterleaveUpper(d, b, f);
        v0 = hn::InterleaveLower(d, low_ae, low_bf);
        v1 = hn::InterleaveUpper(d, low_ae, low_bf);
        v2 = hn::InterleaveLower(d, high_ae, high_bf);
        v3 = hn::InterleaveUpper(d, high_ae, high_bf);
      }
      hn::Store(v0, d, to.row(c) + r);
      hn::Store(v1, d, to.row(c + 1) + r);
      hn::Store(v2, d, to.row(c + 2) + r);
      hn::Store(v3, d, to.row(c + 3) + r);
    }
  }
}

HWY_INLINE void add_scaled(float scale, Vector b0, Vector b1, Vector& sum0, Vector& sum1) {
  const Vector a = hn::Set(Floats(), scale);
  sum0 = hn::MulAdd(a, b0, sum0);
  sum1 = hn::MulAdd(a, b1, sum1);
}

HWY_INLINE void put(bool add, Vector sum0, Vector sum1, float* to) {
  const Floats d;
  hn::Store(add ? hn::Add(sum0, hn::Load(d, to)) : sum0, d, to);
  hn::Store(add ? hn::Add(sum1, hn::Load(d, to + lanes())) : sum1, d, to + lanes());
}

// c = a b or, if transposed, c += a' b, for `rows` rows of c.
template <bool kTransposed>
void product(Tile a, Tile b, int64_t rows, int64_t depth, Tile c) {
  const Floats d;
  const int64_t next_row = kTransposed ? 1 : a.stride;
  const int64_t next_term = kTransposed ? a.stride : 1;
  for (int64_t r = 0; r < rows; r += 4) {
    for (int64_t column = 0; column < c.stride; column += 2 * lanes()) {
      // Scalable vectors cannot be held in arrays.
      // NOLINTNEXTLINE(readability-isolate-declaration)
      Vector s0 = hn::Zero(d), s1 = s0, s2 = s0, s3 = s0, s4 = s0, s5 = s0, s6 = s0, s7 = s0;
      const float* left = a.data + r * next_row;
      const float* right = b.data + column;
      for (int64_t k = 0; k < depth; ++k, left += next_term, right += b.stride) {
        const Vector b0 = hn::Load(d, right);
        const Vector b1 = hn::Load(d, right + lanes());
        add_scaled(left[0], b0, b1, s0, s1);
        add_scaled(left[next_row], b0, b1, s2, s3);
        add_scaled(left[2 * next_row], b0, b1, s4, s5);
        add_scaled(left[3 * next_row], b0, b1, s6, s7);
      }
      put(kTransposed, s0, s1, c.row(r) + column);
      put(kTransposed, s2, s3, c.row(r + 1) + column);
      put(kTransposed, s4, s5, c.row(r + 2) + column);
      put(kTransposed, s6, s7, c.row(r + 3) + column);
    }
  }
}

// The padding ends as zero.
void softmax(Tile scores, int64_t rows, int64_t count, float scale) {
  const Floats d;
  // Far smaller weights would be subnormal, on which arithmetic is slow.
  const Vector floor = hn::Set(d, -60.F);
  for (int64_t r = 0; r < rows; ++r) {
    float* row = scores.row(r);
    Vector largest = hn::Set(d, std::numeric_limits<float>::lowest());
    for (int64_t i = 0; i < count; i += lanes()) {
      largest =
          hn::IfThenElse(hn::FirstN(d, count - i), hn::Max(largest, hn::Load(d, row + i)), largest);
    }
    largest = hn::MaxOfLanes(d, largest);
    Vector sum = hn::Zero(d);
    for (int64_t i = 0; i < scores.stride; i += lanes()) {
      const Vector shifted = hn::Mul(hn::Sub(hn::Load(d, row + i), largest), hn::Set(d, scale));
      const Vector weights = hn::IfThenElseZero(hn::FirstN(d, std::max<int64_t>(count - i, 0)),
                                                hn::Exp(d, hn::Max(shifted, floor)));
      hn::Store(weights, d, row + i);
      sum = hn::Add(sum, weights);
    }
    const Vector inverse = hn::Div(hn::Set(d, 1.F), hn::SumOfLanes(d, sum));
    for (int64_t i = 0; i < count; i += lanes()) {
      hn::Store(hn::Mul(hn::Load(d, row + i), inverse), d, row + i);
    }
  }
}

// What both passes need: the keys, and the attention weights of a block of queries.
struct Weights {
  Weights(const Head& source, Tiles& tiles)
      : head(source),
        scale(1 / std::sqrt(static_cast<float>(head.size))),
        keys(tiles.take(head.key_count, head.size)),
        keys_transposed(tiles.take(head.size, head.key_count)),
        values(tiles.take(head.key_count, head.size)),
        queries(tiles.take(kQueryBlock, head.size)),
        weights(tiles.take(kQueryBlock, head.key_count)) {
    load(head.keys, head.key_count, head.size, keys);
    load(head.values, head.key_count, head.size, values);
    transpose(keys, head.key_count, head.size, keys_transposed);
  }

  // Returns the number of queries in the block.
  int64_t compute(int64_t first_query) const {
    const int64_t count = std::min(kQueryBlock, head.query_count - first_query);
    load(head.queries.at(first_query), count, head.size, queries);
    product<false>(queries, keys_transposed, count, head.size, weights);
    softmax(weights, count, head.key_count, scale);
    return count;
  }

  Head head;
  float scale;
  Tile keys;
  Tile keys_transposed;
  Tile values;
  Tile queries;
  Tile weights;
};

int64_t scratch_size(const Head& head) {
  const int64_t keys = padded(head.key_count);
  return 6 * keys * padded(head.size) + kQueryBlock * (2 * keys + 3 * padded(head.size));
}

void attend_head(const Head& head, RowsView output) {
  Tiles tiles(scratch_size(head));
  const Weights block(head, tiles);
  const Tile mixed = tiles.take(kQueryBlock, head.size);
  for (int64_t first = 0; first < head.query_count; first += kQueryBlock) {
    const int64_t count = block.compute(first);
    product<false>(block.weights, block.values, count, head.key_count, mixed);
    store(mixed, count, head.size, output.at(first));
  }
}

void attend_head_backward(const Head& head, RowsView output_gradient, const Head& gradients) {
  const Floats d;
  Tiles tiles(scratch_size(head));
  const Weights block(head, tiles);
  const Tile values_transposed = tiles.take(head.size, head.key_count);
  const Tile d_keys = tiles.take(head.key_count, head.size);
  const Tile d_values = tiles.take(head.key_count, head.size);
  const Tile d_output = tiles.take(kQueryBlock, head.size);
  const Tile d_queries = tiles.take(kQueryBlock, head.size);
  const Tile d_scores = tiles.take(kQueryBlock, head.key_count);
  transpose(block.values, head.key_count, head.size, values_transposed);
  std::fill(d_keys.data, d_output.data, 0.F);

  for (int64_t first = 0; first < head.query_count; first += kQueryBlock) {
    const int64_t count = block.compute(first);
    load(output_gradient.at(first), count, head.size, d_output);
    product<false>(d_output, values_transposed, count, head.size, d_scores);
    for (int64_t r = 0; r < count; ++r) {
      const float* weights = block.weights.row(r);
      float* row = d_scores.row(r);
      const Vector mean = hn::Set(d, dot(weights, row, head.key_count));
      for (int64_t i = 0; i < d_scores.stride; i += lanes()) {
        const Vector scaled = hn::Mul(hn::Load(d, weights + i), hn::Set(d, block.scale));
        hn::Store(hn::Mul(scaled, hn::Sub(hn::Load(d, row + i), mean)), d, row + i);
      }
    }
    product<false>(d_scores, block.keys, count, head.key_count, d_queries);
    store(d_queries, count, head.size, gradients.queries.at(first));
    product<true>(d_scores, block.queries, head.key_count, count, d_keys);
    product<true>(block.weights, d_output, head.key_count, count, d_values);
  }
  store(d_keys, head.key_count, head.size, gradients.keys);
  store(d_values, head.key_count, head.size, gradients.values);
}

}  // namespace
}  // namespace tissueformer::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tissueformer::kernels::simd {

HWY_EXPORT(attend_head);
HWY_EXPORT(attend_head_backward);

void attend(const Head& head, RowsView output) {
  HWY_DYNAMIC_DISPATCH(attend_head)(head, output);
}

void attend_backward(const Head& head, RowsView output_gradient, const Head& gradients) {
  HWY_DYNAMIC_DISPATCH(attend_head_backward)(head, output_gradient, gradients);
}

}  // namespace tissueformer::kernels::simd
#endif
