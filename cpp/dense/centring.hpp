// Means of rows and columns, and their removal.
#pragma once

#include "dense/source.hpp"

namespace palmcore::dense {

// Writes each column's mean and variance. A constant column gets its value and exactly zero.
void column_moments(const Source<double>& matrix, double* means, double* variances);

// Copies the lower triangle of a contiguous square matrix to the upper. If `means` is not null, it
// gets the row means and the matrix is centred along both axes.
template <class T>
void complete_symmetric(T* matrix, std::size_t size, double* means);

// Centres rows of kernel values by their own means and by the training matrix's row means.
template <class T>
void center_rows(T* matrix, std::size_t rows, std::size_t cols, const double* training_means);

}  // namespace palmcore::dense
