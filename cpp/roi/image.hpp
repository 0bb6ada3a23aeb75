// Points and 8-bit images. x is the column, y points down and pixel centres are whole numbers.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace palmcore::roi {

// std::max and std::min return references, which keeps many loops from vectorising.
template <class T>
T larger(T a, T b) {
  return a > b ? a : b;
}
template <class T>
T smaller(T a, T b) {
  return a < b ? a : b;
}

struct Point {
  float x = 0, y = 0;
};

inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline Point operator*(Point a, float factor) { return {a.x * factor, a.y * factor}; }
inline float dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
inline float length(Point a) { return std::sqrt(dot(a, a)); }
inline Point unit(Point a) { return a * (1 / std::max(length(a), 1e-6f)); }
// Quarter turns, as seen on the screen.
inline Point turned_left(Point a) { return {a.y, -a.x}; }
inline Point turned_right(Point a) { return {-a.y, a.x}; }

struct Circle {
  Point centre;
  float radius = 0;
};

// Packed rows of one or three channels. It is also a map of its source: pixel p shows the source
// at origin + p * pitch.
struct ImageView {
  const std::uint8_t* data;
  int width, height, channels;
  Point origin{};
  float pitch = 1;

  Point to_source(Point pixel) const { return origin + pixel * pitch; }
  Point from_source(Point point) const { return (point - origin) * (1 / pitch); }
  bool covers(Point point) const {
    const Point pixel = from_source(point);
    return (pixel.x >= -0.5f) & (pixel.x <= float(width) - 0.5f) & (pixel.y >= -0.5f) &
           (pixel.y <= float(height) - 0.5f);
  }
};

// A view that owns its pixels.
struct Image : ImageView {
  Image(int width, int height, int channels, Point origin, float pitch)
      : ImageView{nullptr, width, height, channels, origin, pitch},
        pixels(std::size_t(width) * height * channels) {
    data = pixels.data();
  }
  Image(Image&&) = default;
  Image& operator=(Image&&) = default;

  std::vector<std::uint8_t> pixels;
};

// Positions in the source, with x and y apart so that loops over them vectorise.
struct Points {
  explicit Points(std::size_t count) : x(count), y(count) {}

  std::size_t size() const { return x.size(); }
  Point operator[](std::size_t index) const { return {x[index], y[index]}; }

  std::vector<float> x, y;
};

// The points first + column * across + row * down, row by row.
inline Points lattice(Point first, Point across, Point down, int columns, int rows) {
  Points points(std::size_t(columns) * rows);
  for (int row = 0; row < rows; ++row) {
    const Point start = first + down * float(row);
    float *x = &points.x[row * columns], *y = &points.y[row * columns];
    for (int column = 0; column < columns; ++column) {
      x[column] = start.x + across.x * float(column);
      y[column] = start.y + across.y * float(column);
    }
  }
  return points;
}

// Colours from 0 to 255, a plane for each channel.
struct Samples {
  Samples(std::size_t count, int channels)
      : count(count), channels(channels), values(count * channels) {}

  const float* plane(int channel) const { return &values[channels == 1 ? 0 : channel * count]; }

  std::size_t count;
  int channels;
  std::vector<float> values;
};

// The same for RGB and BGR.
inline float grey_of(float first, float green, float last) {
  return 0.25f * (first + last) + 0.5f * green;
}

}  // namespace palmcore::roi
