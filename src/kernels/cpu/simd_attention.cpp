#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd_attention.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must precede these.
#include <cmath>
#include <numbers>

#include "kernels/cpu/tiles-inl.h"

// Flash attention. Scores have a row for each key and a lane for each query, so the softmax never
// reduces across lanes, and only queries are transposed.

HWY_BEFORE_NAMESPACE();
namespace tissueformer::kernels::simd::HWY_NAMESPACE {
namespace {

// A block of scores stays in the first-level cache.
constexpr int64_t kQueryBlock = 64;
constexpr int64_t kKeyBlock = 64;
constexpr float kNoScore = -1e30F;

// 2^x for x below 100, as exact as T needs. Highway's takes half as long again.
template <class T>
HWY_INLINE Vector power_of_two(Vector x) {
  const Floats d;
  const hn::RebindToSigned<Floats> integers;
  // Far smaller weights would be subnormal, on which arithmetic is slow.
  x = hn::Max(x, hn::Set(d, -60.F));
  // Adding this rounds to a whole number, which is then in the lowest bits.
  const Vector rounder = hn::Set(d, 0x1.8p23F);
  const Vector shifted = hn::Add(x, rounder);
  const Vector rest = hn::Sub(x, hn::Sub(shifted, rounder));
  const Vector power = kTerms<T> == 2
                           ? polynomial<4>(rest, {0.9999289F, 0.6932763F, 0.2426044F, 0.0550887F})
                           : polynomial<6>(rest, {1.00000007F, 0.69314695F, 0.24022122F,
                                                  0.05550743F, 0.00967546F, 0.0013267F});
  return hn::BitCast(
      d, hn::Add(hn::BitCast(integers, power), hn::ShiftLeft<23>(hn::BitCast(integers, shifted))));
}

// Rows of one head, in each of the layouts that products want.
template <class T>
struct Operand {
  Operand(Tiles& tiles, int64_t most, int64_t head_size)
      : size(head_size),
        rows(tiles.take(most, words<T>(size))),
        turned(tiles.take(words<T>(size), std::min(most, kQueryBlock))),
        room(tiles.take(kTerms<T> == 1 ? 0 : words<T>(most), size)) {}

  void load(RowsView from, int64_t count) const { copy_rows<T>(from, count, size, rows); }
  Tile transposed(int64_t count) const {
    transpose(rows, count, turned);
    return turned;
  }
  Tile columns(int64_t count) const { return by_columns<T>(rows, count, room); }

  int64_t size;
  Tile rows;
  Tile turned;
  Tile room;
};

Tiles tiles_for(const Head& head) {
  const int64_t rows = padded(head.key_count) + 4 * kQueryBlock;
  return Tiles(6 * rows * padded(head.size) + 5 * kKeyBlock * kQueryBlock);
}

float scale_of(const Head& head) {
  return 1 / std::sqrt(static_cast<float>(head.size));
}

// Keys are taken in pairs, so an odd one gets a partner without weight.
template <class T>
void score(Tile keys, Tile queries, Shape shape, Tile scores) {
  multiply<T>(Left::by_rows(keys), queries, shape, false, scores);
  if (shape.rows % 2 == 1) std::fill_n(scores.row(shape.rows), scores.stride, kNoScore);
}

template <class T>
void store_rows(Tile from, int64_t count, int64_t size, RowsView to,
                const float* factors = nullptr) {
  for (int64_t row = 0; row < count; ++row) {
    const Vector factor = hn::Set(Floats(), factors != nullptr ? factors[row] : 1);
    const float* values = from.row(row);
    T* stored = static_cast<T*>(to.data) + row * to.stride;
    each_vector(
        size, [&](int64_t i, auto n) HWY_ATTR { store(load(values + i) * factor, stored + i, n); });
  }
}

// A softmax that takes its keys a block at a time.
struct RunningSoftmax {
  explicit RunningSoftmax(float base_two_scale) : scale(base_two_scale) {
    peaks.fill(kNoScore);
    sums.fill(0);
  }

  // Turns scores into weights in place. True if earlier weights must be multiplied by `fading`.
  template <class T>
  bool add(Tile scores, int64_t keys, int64_t queries) {
    const Floats d;
    const Vector factor = hn::Set(d, scale);
    bool has_faded = false;
    for (int64_t q = 0; q < padded(queries); q += kLanes) {
      const auto at = [&](int64_t key) HWY_ATTR { return hn::Load(d, scores.row(key) + q); };
      Vector largest = at(0);
      for (int64_t k = 0; k < keys; k += 2) largest = hn::Max(largest, hn::Max(at(k), at(k + 1)));
      const Vector before = hn::LoadU(d, &peaks[q]);
      // Weights may exceed one, so a peak need move only when it is far surpassed.
      const auto moves = largest * factor > before + hn::Set(d, 8.F);
      has_faded |= !hn::AllFalse(d, moves);
      const Vector peak = hn::IfThenElse(moves, largest * factor, before);
      const Vector faded =
          hn::IfThenElse(moves, power_of_two<float>(before - peak), hn::Set(d, 1.F));
      Vector sum = hn::Mul(hn::LoadU(d, &sums[q]), faded);
      for (int64_t k = 0; k < keys; k += 2) {
        const Vector even = power_of_two<T>(hn::MulSub(at(k), factor, peak));
        const Vector odd = power_of_two<T>(hn::MulSub(at(k + 1), factor, peak));
        sum = hn::Add(sum, hn::Add(even, odd));
        store_by_columns<T>(even, odd, scores, k, q);
      }
      hn::StoreU(peak, d, &peaks[q]);
      hn::StoreU(sum, d, &sums[q]);
      hn::StoreU(faded, d, &fading[q]);
    }
    return has_faded;
  }

  float scale;
  std::array<float, kQueryBlock> peaks;
  std::array<float, kQueryBlock> sums;
  std::array<float, kQueryBlock> fading;
};

template <class T>
void forward(const Head& head, const Attended& result) {
  Tiles tiles = tiles_for(head);
  const Operand<T> keys(tiles, head.key_count, head.size);
  const Operand<T> values(tiles, head.key_count, head.size);
  const Operand<T> queries(tiles, kQueryBlock, head.size);
  const Tile scores = tiles.take(kKeyBlock, kQueryBlock);
  const Tile mixed = tiles.take(kQueryBlock, head.size);
  keys.load(head.keys, head.key_count);
  values.load(head.values, head.key_count);
  const Tile value_columns = values.columns(head.key_count);

  for (int64_t first = 0; first < head.query_count; first += kQueryBlock) {
    const int64_t count = std::min(kQueryBlock, head.query_count - first);
    queries.load(head.queries.at(first), count);
    const Tile transposed = queries.transposed(count);
    RunningSoftmax softmax(scale_of(head) * std::numbers::log2e_v<float>);
    for (int64_t key = 0; key < head.key_count; key += kKeyBlock) {
      const int64_t taken = std::min(kKeyBlock, head.key_count - key);
      score<T>(keys.rows.from(key), transposed, {taken, words<T>(head.size), count}, scores);
      if (softmax.add<T>(scores, taken, count) && key > 0)
        store_rows<float>(mixed, count, head.size, {mixed.data, mixed.stride},
                          softmax.fading.data());
      multiply<T>(Left::by_columns(scores), value_columns.from(words<T>(key)),
                  {count, words<T>(taken), head.size}, key > 0, mixed);
    }
    for (int64_t q = 0; q < count; ++q) {
      result.log_sums[first + q] = softmax.peaks[q] + std::log2(softmax.sums[q]);
      softmax.sums[q] = 1 / softmax.sums[q];
    }
    store_rows<T>(mixed, count, head.size, result.output.at(first), softmax.sums.data());
  }
}

// What the gradient of a block of queries' softmax needs.
template <class T>
struct SoftmaxGradient {
  SoftmaxGradient(const Head& head, const Attended& result, RowsView d_output, int64_t first,
                  int64_t count)
      : scale(scale_of(head)), queries(count) {
    const Floats d;
    std::copy_n(result.log_sums + first, count, log_sums.begin());
    for (int64_t q = 0; q < count; ++q) {
      const auto* output = static_cast<const T*>(result.output.at(first + q).data);
      const auto* gradient = static_cast<const T*>(d_output.at(first + q).data);
      Vector sum = hn::Zero(d);
      each_vector(head.size, [&](int64_t i, auto n)
                                 HWY_ATTR { sum += load(output + i, n) * load(gradient + i, n); });
      means[q] = hn::ReduceSum(d, sum);
    }
  }

  // In place, scores become weights by rows, and the weights' gradients the scores' by columns.
  void apply(Tile scores, Tile d_weights, int64_t keys, Tile d_score_rows) const {
    const Floats d;
    const Vector factor = hn::Set(d, scale * std::numbers::log2e_v<float>);
    for (int64_t q = 0; q < padded(queries); q += kLanes) {
      const Vector log_sum = hn::LoadU(d, &log_sums[q]);
      const Vector mean = hn::Set(d, scale) * hn::LoadU(d, &means[q]);
      const auto finish = [&](int64_t k) HWY_ATTR {
        const Vector weight =
            power_of_two<T>(hn::MulSub(hn::Load(d, scores.row(k) + q), factor, log_sum));
        const Vector d_score =
            weight * hn::MulSub(hn::Load(d, d_weights.row(k) + q), hn::Set(d, scale), mean);
        store(weight, reinterpret_cast<T*>(scores.row(k)) + q);
        store(d_score, reinterpret_cast<T*>(d_score_rows.row(k)) + q);
        return d_score;
      };
      for (int64_t k = 0; k < keys; k += 2) {
        const Vector even = finish(k);
        store_by_columns<T>(even, finish(k + 1), d_weights, k, q);
      }
    }
  }

  float scale;
  int64_t queries;
  std::array<float, kQueryBlock> log_sums{};
  std::array<float, kQueryBlock> means{};
};

template <class T>
void backward(const Head& head, const Attended& result, RowsView output_gradient,
              const Head& gradients) {
  Tiles tiles = tiles_for(head);
  const Operand<T> keys(tiles, head.key_count, head.size);
  const Operand<T> values(tiles, head.key_count, head.size);
  const Operand<T> queries(tiles, kQueryBlock, head.size);
  const Operand<T> d_output(tiles, kQueryBlock, head.size);
  const Tile d_keys = tiles.take(head.key_count, head.size);
  const Tile d_values = tiles.take(head.key_count, head.size);
  const Tile d_queries = tiles.take(kQueryBlock, head.size);
  const Tile weights = tiles.take(kKeyBlock, kQueryBlock);
  const Tile d_scores = tiles.take(kKeyBlock, kQueryBlock);
  const Tile d_score_rows = tiles.take(kKeyBlock, words<T>(kQueryBlock));
  keys.load(head.keys, head.key_count);
  values.load(head.values, head.key_count);
  const Tile key_columns = keys.columns(head.key_count);
  if (head.query_count == 0) std::fill(d_keys.data, d_queries.data, 0.F);

  for (int64_t first = 0; first < head.query_count; first += kQueryBlock) {
    const int64_t count = std::min(kQueryBlock, head.query_count - first);
    queries.load(head.queries.at(first), count);
    d_output.load(output_gradient.at(first), count);
    const Tile queries_transposed = queries.transposed(count);
    const Tile d_output_transposed = d_output.transposed(count);
    const Tile query_columns = queries.columns(count);
    const Tile d_output_columns = d_output.columns(count);
    const SoftmaxGradient<T> softmax(head, result, output_gradient, first, count);
    for (int64_t key = 0; key < head.key_count; key += kKeyBlock) {
      const int64_t taken = std::min(kKeyBlock, head.key_count - key);
      const Shape of_scores{taken, words<T>(head.size), count};
      score<T>(keys.rows.from(key), queries_transposed, of_scores, weights);
      multiply<T>(Left::by_rows(values.rows.from(key)), d_output_transposed, of_scores, false,
                  d_scores);
      softmax.apply(weights, d_scores, taken, d_score_rows);
      multiply<T>(Left::by_columns(d_scores), key_columns.from(words<T>(key)),
                  {count, words<T>(taken), head.size}, key > 0, d_queries);
      const Shape of_keys{taken, words<T>(count), head.size};
      multiply<T>(Left::by_rows(d_score_rows), query_columns, of_keys, first > 0, d_keys.from(key));
      multiply<T>(Left::by_rows(weights), d_output_columns, of_keys, first > 0, d_values.from(key));
    }
    store_rows<T>(d_queries, count, head.size, gradients.queries.at(first));
  }
  store_rows<T>(d_keys, head.key_count, head.size, gradients.keys);
  store_rows<T>(d_values, head.key_count, head.size, gradients.values);
}

void attend_head(const Head& head, const Attended& result) {
  (head.keys.is_bf16 ? forward<hwy::bfloat16_t> : forward<float>)(head, result);
}

void attend_head_backward(const Head& head, const Attended& result, RowsView output_gradient,
                          const Head& gradients) {
  (head.keys.is_bf16 ? backward<hwy::bfloat16_t> : backward<float>)(head, result, output_gradient,
                                                                    gradients);
}

}  // namespace
}  // namespace tissueformer::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tissueformer::kernels::simd {

HWY_EXPORT(attend_head);
HWY_EXPORT(attend_head_backward);

void attend(const Head& head, const Attended& result) {
  HWY_DYNAMIC_DISPATCH(attend_head)(head, result);
}

void attend_backward(const Head& head, const Attended& result, RowsView output_gradient,
                     const Head& gradients) {
  HWY_DYNAMIC_DISPATCH(attend_head_backward)(head, result, output_gradient, gradients);
}

}  // namespace tissueformer::kernels::simd
#endif
