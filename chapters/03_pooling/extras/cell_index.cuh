// Which points each cell has. The sorted gather and the cuSPARSE peer both start from it.
#pragma once

#include "chapters/03_pooling/kernels/kernels.cuh"

namespace kwb::pooling {

// The index lives in `scratch`.
CellIndex index_cells(const Input& input, Scratch& scratch, Stream stream);

// prepare_index(), with no checks and no rewind.
void fill_index(const Input& input, const CellIndex& index, Scratch& scratch, Stream stream);

// Sums each cell's points, in the order of the index. There must be some channels.
void gather_cells(const Input& input, const CellIndex& index, float* pooled, Stream stream);

}  // namespace kwb::pooling
