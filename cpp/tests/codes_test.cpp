#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "codes/coder.hpp"
#include "codes/distance.hpp"
#include "filtering/border.hpp"
#include "tests/check.hpp"

using namespace palmcore;
using namespace palmcore::codes;

static bool bit(const std::uint32_t* code, const Shape& shape, int plane, int y, int x) {
  const int word = (y * shape.phases + x % shape.phases) * shape.planes + plane;
  return code[word] >> x / shape.phases & 1;
}

TEST(coder_takes_the_signs_of_any_bank) {
  std::mt19937 random(5);
  std::vector<std::uint8_t> pixels(kCropSide * kCropSide);
  for (auto& pixel : pixels) pixel = std::uint8_t(random());
  const auto crop = contiguous_view<const std::uint8_t>(pixels.data(), kCropSide, kCropSide);
  for (auto [side, count] : {std::pair{2, 1}, {7, 7}, {16, 3}, {62, 1}, {63, 1}}) {
    std::vector<double> taps(count * side * side);
    for (double& tap : taps) tap = int(random() % 8) - 3.5;
    const StackView<const double> filters{contiguous_view<const double>(taps.data(), side, side),
                                          std::size_t(count), side * side};
    for (Rule rule : {Rule::signs, Rule::pixel_signs}) {
      const Coder coder(filters, {rule, Morphology::none, {}, 0});
      const Shape shape = coder.shape();
      std::vector<std::uint32_t> code(shape.words);
      coder.encode({crop, 1, 0}, code.data());
      const int pitch = kCropSide / shape.rows, origin = pitch / 2 - side / 2;
      for (int cell = 0; cell < shape.rows * shape.rows; cell += shape.rows - 1) {
        const int y = cell / shape.rows, x = cell % shape.rows, filter = cell % count;
        double response = 0;
        for (int i = 0; i < side * side; ++i) {
          response += taps[filter * side * side + i] *
                      crop(reflect(origin + y * pitch + i / side, kCropSide),
                           reflect(origin + x * pitch + i % side, kCropSide));
        }
        CHECK(bit(code.data(), shape, filter, y, x) == (response > 0));
      }
    }
  }
}

static double least_hamming(const std::uint32_t* a, const std::uint32_t* b, const Shape& shape) {
  double least = 1;
  for (int shift = 0; shift < 9; ++shift) {
    const int dy = shift / 3 - 1, dx = shift % 3 - 1;
    double differing = 0, bits = 0;
    for (int y = std::max(0, -dy); y < shape.rows - std::max(0, dy); ++y) {
      for (int x = std::max(0, -dx); x < shape.rows - std::max(0, dx); ++x) {
        for (int plane = 0; plane < shape.planes; ++plane, ++bits) {
          differing += bit(a, shape, plane, y, x) != bit(b, shape, plane, y + dy, x + dx);
        }
      }
    }
    least = std::min(least, differing / bits);
  }
  return least;
}

TEST(code_distance_is_the_least_over_shifts) {
  std::mt19937 random(6);
  for (const Shape& shape : {code_shape(1, 5), code_shape(kPitch, 1)}) {
    for (auto [rows, cols] : {std::pair<std::size_t, std::size_t>{1, 1}, {5, 131}}) {
      std::vector<std::uint32_t> a(rows * shape.words), b(cols * shape.words);
      for (auto* words : {&a, &b}) std::generate(words->begin(), words->end(), std::ref(random));
      std::vector<float> scores(rows * cols);
      similarities(make_distance(Measure::hamming, shape, 1, {1}), {a.data(), rows},
                   {b.data(), cols}, scores.data());
      for (std::size_t i = 0; i < scores.size(); i += 109) {
        const auto *probe = &a[i / cols * shape.words], *reference = &b[i % cols * shape.words];
        CHECK(std::abs(1 - least_hamming(probe, reference, shape) - scores[i]) < 1e-6);
      }
    }
  }
}
