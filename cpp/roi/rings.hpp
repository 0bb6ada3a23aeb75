// The picture on rings around the palm's centre. Whatever the hand's rotation, what runs between
// two fingers crosses these rings. Lengths are in palm radii.
#pragma once

#include <array>
#include <numbers>

#include "roi/image.hpp"

namespace palmcore::roi {

struct Rings {
  static constexpr int kAngles = 384, kCount = 54, kCells = kAngles * kCount;
  static constexpr float kReach = 2.6f, kStep = 0.04f;
  static constexpr float kAngleStep = 2 * std::numbers::pi_v<float> / kAngles;

  static float radius_of(int ring) { return kReach - float(kCount - 1 - ring) * kStep; }
  static int angles_in(float arc, int ring) {
    return int(arc / (radius_of(ring) * kAngleStep) + 0.5f);
  }
  // The angle may be up to one turn out of range.
  static int cell(int ring, int angle) {
    return ring * kAngles + angle + (angle < 0 ? kAngles : angle >= kAngles ? -kAngles : 0);
  }

  // A ring with its ends repeated, so that neighbours need no wrapping.
  template <class T>
  struct Wrapped {
    static constexpr int kMargin = 16;

    explicit Wrapped(const T* ring) {
      std::copy_n(ring + kAngles - kMargin, kMargin, values.begin());
      std::copy_n(ring, kAngles, values.begin() + kMargin);
      std::copy_n(ring, kMargin, values.begin() + kMargin + kAngles);
    }
    T operator[](int angle) const { return values[angle + kMargin]; }

    std::array<T, kAngles + 2 * kMargin> values;
  };

  Rings(const ImageView& image, Circle palm);

  Circle palm;
  Points points;
  Samples colours;
  // Skin is brightest in red, where its creases are faint and shadows are not.
  std::vector<std::uint8_t> reds;
  std::vector<std::uint8_t> seen;  // 1 within the frame
};

// What lies between skin on each ring.
struct Valleys {
  // `margins` is positive on skin.
  Valleys(const Rings& rings, const std::vector<float>& margins);

  // How much darker each cell is than the skin on both sides of it, as a share of that skin.
  std::vector<float> depths;
  // 1 in each narrow stretch of background.
  std::vector<std::uint8_t> gaps;
};

}  // namespace palmcore::roi
