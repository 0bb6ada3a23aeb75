// Cache-line-aligned scratch memory.
#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <new>

namespace palmcore {

// Uninitialised storage for trivial types. Drivers own it and hand kernels the pointer.
template <class T>
class Buffer {
 public:
  explicit Buffer(std::size_t count) : data_(allocate(count)) {}

  T* data() const { return data_.get(); }
  T& operator[](std::size_t index) const { return data_.get()[index]; }

 private:
  static constexpr std::align_val_t kAlignment{64};

  struct Release {
    void operator()(T* data) const { ::operator delete(data, kAlignment); }
  };

  static T* allocate(std::size_t count) {
    if (count > std::numeric_limits<std::size_t>::max() / 2 / sizeof(T)) throw std::bad_alloc();
    return static_cast<T*>(::operator new(count * sizeof(T), kAlignment));
  }

  std::unique_ptr<T, Release> data_;
};

// A buffer that only grows. As a thread_local it spares short tasks the page faults of new memory.
template <class T>
class Scratch {
 public:
  T* at_least(std::size_t count) {
    if (count > capacity_) {
      buffer_ = Buffer<T>(count);
      capacity_ = count;
    }
    return buffer_.data();
  }

 private:
  Buffer<T> buffer_{0};
  std::size_t capacity_ = 0;
};

constexpr std::size_t round_up(std::size_t value, std::size_t step) {
  return (value + step - 1) / step * step;
}

}  // namespace palmcore
