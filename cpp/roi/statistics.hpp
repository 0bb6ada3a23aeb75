#pragma once

#include <algorithm>
#include <vector>

namespace palmcore::roi {

// `values` is not empty, and `share` is below 1.
template <class T>
T quantile(std::vector<T> values, float share) {
  const auto at = values.begin() + std::ptrdiff_t(share * float(values.size()));
  std::ranges::nth_element(values, at);
  return *at;
}

}  // namespace palmcore::roi
