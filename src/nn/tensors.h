#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

#include <memory>
#include <vector>

#include "data/sparse_rows.h"
#include "kernels/ops.h"

namespace tissueformer {

using at::Tensor;

/// A CPU tensor that takes over the vector's memory.
template <class T>
Tensor to_tensor(std::vector<T> values) {
  auto owned = std::make_shared<std::vector<T>>(std::move(values));
  return at::from_blob(
      owned->data(), {std::ssize(*owned)}, [owned](void* /*data*/) {},
      at::TensorOptions(c10::CppTypeToScalarType<T>::value));
}

inline kernels::SparseTensor to_tensor(SparseRows rows) {
  return {to_tensor(std::move(rows.offsets)), to_tensor(std::move(rows.indices)),
          to_tensor(std::move(rows.values))};
}

}  // namespace tissueformer
