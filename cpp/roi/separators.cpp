#include "roi/separators.hpp"

#include <optional>

#include "roi/resample.hpp"

namespace palmcore::roi {
namespace {

// In steps, each a ring apart: how far to look into the palm and out along the path, and how many
// to average on each side of a possible end.
constexpr int kInwards = 22, kOutwards = 36, kWindow = 7;
constexpr int kHalf = 7, kAcross = 2 * kHalf + 1;
// In palm radii.
constexpr float kHalfSection = 0.14f, kWellApart = 0.12f, kSameWeb = 0.17f;
// Contrasts, as shares of the brightness: of noise, a crease, a line of contact and a plain gap.
constexpr float kNoise = 0.03f, kCrease = 0.15f, kContact = 0.3f, kFull = 0.7f;
// The cost of each step between the web and the end of its path.
constexpr float kStrayCost = 0.02f;

Point direction_of(const Path& path, int from) {
  const int last = std::min(from + 14, int(path.size()) - 1);
  return unit(path[last].at - path[std::max(std::min(from, last - 3), 0)].at);
}

// Cross-sections of a path. Those at negative steps carry straight on into the palm.
class Sections {
 public:
  Sections(const ImageView& image, const Path& path, float palm_radius)
      : end(std::min(int(path.size()), kOutwards)),
        path_(path),
        step_(direction_of(path, 2) * (Rings::kStep * palm_radius)),
        across_(turned_right(unit(step_)) * (kHalfSection / kHalf * palm_radius)),
        deviations_((kInwards + end) * kAcross),
        sums_(kInwards + end + 1) {
    const Samples samples = sample(image, points());
    for (int section = 0; section < kInwards + end; ++section) {
      const float contrast = measure(samples, section * kAcross);
      sums_[section + 1] = sums_[section] + std::log(std::min(contrast, kFull) + kNoise);
    }
  }

  Point centre(int step) const {
    return step >= 0 ? path_[step].at : path_[0].at + step_ * float(step);
  }

  float mean_log_contrast(int from, int to) const {
    return (sums_[kInwards + to] - sums_[kInwards + from]) / float(to - from);
  }

  float central_contrast(int step) const {
    const float* middle = &deviations_[(kInwards + step) * kAcross + kHalf];
    return *std::max_element(middle - 2, middle + 3);
  }

  // Where the line runs just above this step.
  Point line_at(int step) const {
    float weight = 1e-6f, moment = 0;
    for (int i = 0; i < 3 * kAcross; ++i) {
      const float deviation = deviations_[(kInwards + step) * kAcross + i];
      weight += deviation * deviation;
      moment += deviation * deviation * float(i % kAcross - kHalf);
    }
    return centre(step) + across_ * (moment / weight);
  }

  const int end;

 private:
  // A section stretches to reach the fingers on both sides of a gap.
  Points points() const {
    Points points(deviations_.size());
    for (int step = -kInwards, next = 0; step < end; ++step) {
      const float gap = step >= 0 ? path_[step].gap : 0;
      const Point middle = centre(step),
                  across = across_ * std::max((gap / kHalfSection + 1) / 2, 1.f);
      for (int i = -kHalf; i <= kHalf; ++i, ++next) {
        points.x[next] = middle.x + across.x * float(i);
        points.y[next] = middle.y + across.y * float(i);
      }
    }
    return points;
  }

  // How far each point strays from the line between the section's ends, in any channel.
  float measure(const Samples& samples, int first) {
    float* out = &deviations_[first];
    for (int channel = 0; channel < samples.channels; ++channel) {
      const float* value = samples.plane(channel) + first;
      const float start = value[0], slope = (value[kAcross - 1] - start) / (kAcross - 1);
      const float scale = 1 / (largest(value) + 20);
      for (int i = 0; i < kAcross; ++i) {
        out[i] = larger(out[i], std::abs(value[i] - start - slope * float(i)) * scale);
      }
    }
    return largest(out);
  }

  static float largest(const float* section) {
    float most = 0;
    for (int i = 0; i < kAcross; ++i) most = larger(most, section[i]);
    return most;
  }

  const Path& path_;
  Point step_, across_;
  std::vector<float> deviations_, sums_;
};

struct Fall {
  int step;
  float size;
};

Fall steepest_fall(const Sections& sections) {
  Fall best{};
  float best_score = -INFINITY;
  for (int step = kWindow - kInwards; step <= sections.end - 3; ++step) {
    const float size = sections.mean_log_contrast(step, std::min(step + kWindow, sections.end)) -
                       sections.mean_log_contrast(step - kWindow, step);
    if (const float score = size - kStrayCost * float(std::abs(step)); score > best_score) {
      best_score = score;
      best = {step, size};
    }
  }
  return best;
}

// Where a wide gap on the path closes.
std::optional<Fall> end_of_wide_gap(const Sections& sections, const Path& path) {
  for (int step = 0; step + 2 < sections.end; ++step) {
    if (path[step].gap == 0 || path[step + 2].gap <= kWellApart) continue;
    const float size = sections.mean_log_contrast(step + 1, step + 3) - std::log(kCrease);
    return size >= 0.5f ? std::optional(Fall{step, size}) : std::nullopt;
  }
  return {};
}

bool fingers_touch_below(const Sections& sections, int step) {
  float line = 0;
  for (int below = 0; below < step - 2; ++below) line += sections.central_contrast(below);
  return line >= kContact * float(std::max(step - 2, 5));
}

Separator ending_at(Fall fall, const Sections& sections, const Path& path, bool fallback = false) {
  const int step = std::max(fall.step, 0);
  const bool open = fall.step >= -1 && path[step].gap + path[step + 1].gap + path[step + 2].gap > 0;
  const float added = float(step - fall.step) * Rings::kStep / 2;
  return {.end = open ? sections.centre(fall.step) : sections.line_at(fall.step),
          .outward = direction_of(path, step),
          .length = std::max(path[step].evidence, Rings::kStep) + added,
          .abruptness = fall.size,
          .open = open,
          .path = &path,
          .fallback = fallback};
}

}  // namespace

std::vector<Separator> find_separators(const ImageView& image, const Cue& cue,
                                       const std::vector<Path>& paths, float palm_radius) {
  std::vector<Separator> found;
  const auto add = [&](const Separator& next) {
    const auto shares_web = [&](const Separator& other) {
      return !other.fallback && length(other.end - next.end) < kSameWeb * palm_radius;
    };
    if (std::ranges::none_of(found, shares_web)) found.push_back(next);
  };
  for (const Path& path : paths) {
    const Sections sections(image, path, palm_radius);
    const Fall fall = steepest_fall(sections);
    const std::optional<Fall> gap = end_of_wide_gap(sections, path);
    // Against a dark background, no shadow can hide the bottom of a gap.
    if (gap && cue.selects_bright() && !fingers_touch_below(sections, gap->step)) {
      add(ending_at({gap->step, std::max(gap->size, fall.size)}, sections, path));
      continue;
    }
    add(ending_at(fall, sections, path));
    if (gap) add(ending_at(*gap, sections, path, true));
  }
  return found;
}

}  // namespace palmcore::roi
