#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <vector>

#include "data/array.h"
#include "data/column.h"

// Arrays and columns between NumPy and the library. All of these need the GIL. In Python a column
// is the tuple (values, codes, ordered, missing) of tissueformer._columns.

namespace tissueformer::python {

namespace nb = nanobind;

/// Borrows the memory of a contiguous one-dimensional array.
Array borrow_array(nb::handle array);

Column column_from(nb::handle parts);
/// From a list of (name, column).
Table table_from(nb::handle columns);
nb::tuple to_python(Column column);
nb::dict to_python(Table table);

/// A one-dimensional array that takes over the vector's memory.
template <class T>
nb::object to_numpy(std::vector<T> values) {
  auto* owned = new std::vector<T>(std::move(values));
  const nb::capsule owner(owned,
                          [](void* held) noexcept { delete static_cast<std::vector<T>*>(held); });
  return nb::ndarray<nb::numpy, T>(owned->data(), {owned->size()}, owner).cast();
}

}  // namespace tissueformer::python
