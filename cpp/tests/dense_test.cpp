#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "dense/byte_gram.hpp"
#include "dense/centring.hpp"
#include "dense/distances.hpp"
#include "dense/kernel_matrix.hpp"
#include "dense/products.hpp"
#include "dense/separable.hpp"
#include "dense/wed.hpp"
#include "tests/check.hpp"

using namespace palmcore;
using namespace palmcore::dense;
using std::size_t;

namespace {

// Exactly as large as its values, so that a sanitizer sees any read past them.
template <class In>
struct Matrix {
  Matrix(size_t rows, size_t cols, bool column_major = false) : values(rows * cols) {
    std::minstd_rand random(unsigned(rows * 1000 + cols));
    for (In& value : values) value = sizeof(In) == 1 ? In(random()) : In(random() % 2001 / 1e3 - 1);
    view = contiguous_view<const In>(values.data(), rows, cols);
    if (column_major) view = {values.data(), rows, cols, 1, std::ptrdiff_t(rows)};
  }

  std::vector<In> values;
  MatrixView<const In> view;
};

template <class T>
bool near(T actual, double expected, double size) {
  return std::abs(actual - expected) <= 64 * std::numeric_limits<T>::epsilon() * size;
}

template <class A, class B>
double dot(const A& a, size_t i, const B& b, size_t j) {
  double sum = 0;
  for (size_t k = 0; k < a.cols; ++k) sum += double(a(i, k)) * b(j, k);
  return sum;
}

template <class T, class In>
void check_products(size_t rows, size_t cols, size_t depth, bool column_major) {
  const Matrix<In> a(rows, depth, column_major);
  const Matrix<T> b(cols, depth, column_major);
  std::vector<T> out(rows * cols);
  inner_products<T>(Source<T>::of(a.view), Source<T>::of(b.view), Part::whole, out.data(),
                    require_finite<T>);
  const double size = std::sqrt(double(depth)) * (sizeof(In) == 1 ? 255 : 1);
  for (size_t i = 0; i < out.size(); ++i) {
    CHECK(near(out[i], dot(a.view, i / cols, b.view, i % cols), size));
  }
}

template <class T>
void check_kernel(KernelKind kind, size_t size) {
  const Matrix<T> rows(size, 7);
  const auto x = rows.view;
  std::vector<double> plain(size * size), means(size), found_means(size);
  for (size_t i = 0; i < size; ++i) {
    for (size_t j = 0; j < size; ++j) {
      const double product = dot(x, i, x, j), inner = 0.2 * product + 0.3;
      const double distance = dot(x, i, x, i) + dot(x, j, x, j) - 2 * product;
      const double values[] = {product, std::pow(inner, 3), std::exp(-0.2 * distance),
                               std::tanh(inner)};
      means[i] += (plain[i * size + j] = values[int(kind)]) / double(size);
    }
  }
  const double overall = std::accumulate(means.begin(), means.end(), 0.0) / double(size);
  const Kernel kernel{kind, 0.2, 0.3, 3, 1};
  const auto source = Source<T>::of(x);
  std::vector<T> training(plain.size()), test(plain.size());
  training_kernel(source, kernel, training.data(), found_means.data());
  test_kernel(source, source, kernel, found_means.data(), test.data());
  for (size_t i = 0; i < plain.size(); ++i) {
    const double centred = plain[i] - means[i / size] - means[i % size] + overall;
    CHECK(near(training[i], centred, 2) && near(test[i], centred, 2));
  }
}

template <class T>
void check_wed(size_t rows, size_t classes, size_t depth, size_t count) {
  const Matrix<T> probes(rows, depth), means(classes, depth);
  std::vector<T> weights(depth), distances(rows * count);
  for (size_t k = 0; k < depth; ++k) weights[k] = T((k + 1) % 3);
  std::vector<std::int64_t> indices(rows * count);
  wed_nearest<T>(Source<T>::of(probes.view), Source<T>::of(means.view), weights,
                 {count, indices.data(), distances.data()});
  for (size_t i = 0; i < rows; ++i) {
    std::vector<double> all(classes);
    for (size_t j = 0; j < classes; ++j) {
      for (size_t k = 0; k < depth; ++k) {
        all[j] += std::pow((double(probes.view(i, k)) - means.view(j, k)) * weights[k], 2);
      }
    }
    auto sorted = all;
    std::sort(sorted.begin(), sorted.end());
    for (size_t rank = 0, at = i * count; rank < count; ++rank, ++at) {
      CHECK(near(distances[at], sorted[rank], sorted[rank]));
      CHECK(near(distances[at], all[indices[at]], sorted[rank]));
    }
  }
}

template <class T>
void check_separable(size_t height, size_t width) {
  const Matrix<std::uint8_t> image(height, width);
  Matrix<T> left(5, height), right(17, width);
  std::fill_n(left.values.begin(), 4 * height, T(0));
  std::vector<T> out(5 * 17);
  separable_transform<T>(
      1, [&](size_t) { return Source<T>::of(image.view); }, left.view, right.view, true,
      SeparableResult::products, out.data());
  double mean = 0, variance = 0;
  for (double pixel : image.values) mean += pixel / double(height * width);
  for (double pixel : image.values) variance += std::pow(pixel - mean, 2) / double(height * width);
  for (size_t i = 0; i < out.size(); ++i) {
    double sum = 0;
    for (size_t y = 0; y < height; ++y) {
      for (size_t x = 0; x < width; ++x) {
        sum += left.view(i / 17, y) * (image.view(y, x) - mean) * right.view(i % 17, x);
      }
    }
    CHECK(near(out[i], sum / std::sqrt(variance), 4 * std::sqrt(double(height * width))));
  }
}

}  // namespace

TEST(dense_products_match_the_formula) {
  const size_t shapes[][3] = {{1, 1, 1}, {2, 37, 19}, {7, 1, 3}, {53, 131, 35}, {13, 17, 2101}};
  for (auto [rows, cols, depth] : shapes) {
    for (bool column_major : {false, true}) {
      check_products<float, float>(rows, cols, depth, column_major);
      check_products<float, std::uint8_t>(rows, cols, depth, column_major);
      check_products<double, float>(rows, cols, depth, column_major);
    }
  }
}

TEST(dense_byte_gram_matches_the_formula) {
  const Matrix<std::uint8_t> rows(263, 20);
  if (!suits_byte_gram(rows.view)) return;
  std::vector<float> origin(20), out(263 * 263);
  byte_gram(rows.view, origin.data(), out.data());
  for (size_t i = 0; i < out.size(); ++i)
    CHECK(out[i] == dot(rows.view, i / 263, rows.view, i % 263));
}

TEST(dense_kernel_matrices_match_the_formula) {
  for (int kind = 0; kind < 4; ++kind) {
    for (size_t size : {1, 3, 37}) check_kernel<double>(KernelKind(kind), size);
    check_kernel<float>(KernelKind(kind), 133);
  }
}

TEST(dense_distances_match_the_formula_folded_or_not) {
  const Matrix<float> a(515, 26), b(521, 26);
  std::vector<float> out(515 * 521);
  for (Folding choice : {Folding::always, Folding::never, Folding::where_faster}) {
    set_folding(choice);
    squared_distances<float>(Source<float>::of(a.view), Source<float>::of(b.view), nullptr, 0,
                             Part::whole, out.data(), require_finite<float>);
    for (size_t at = 0; at < out.size(); at += 7) {
      const size_t i = at / 521, j = at % 521;
      const double norms = dot(a.view, i, a.view, i) + dot(b.view, j, b.view, j);
      CHECK(near(out[at], norms - 2 * dot(a.view, i, b.view, j), norms));
    }
  }
}

TEST(dense_wed_finds_the_nearest_means) {
  const size_t shapes[][4] = {{1, 9, 5, 9}, {7, 1, 1, 1}, {55, 131, 33, 1}, {5, 2101, 4, 70}};
  for (auto [rows, classes, depth, count] : shapes) {
    check_wed<float>(rows, classes, depth, count);
    check_wed<double>(rows, classes, depth, count);
  }
}

TEST(dense_separable_transform_matches_the_formula) {
  check_separable<float>(19, 67);
  check_separable<float>(5, 208);
  check_separable<double>(33, 1);
}

TEST(dense_column_moments_match_the_formula) {
  const Matrix<float> matrix(35, 11);
  double means[11], variances[11];
  column_moments(Source<double>::of(matrix.view), means, variances);
  for (size_t j = 0; j < 11; ++j) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < 35; ++i) sum += matrix.view(i, j);
    for (size_t i = 0; i < 35; ++i) squares += std::pow(matrix.view(i, j) - sum / 35, 2);
    CHECK(near(means[j], sum / 35, 1) && near(variances[j], squares / 35, 1));
  }
}
