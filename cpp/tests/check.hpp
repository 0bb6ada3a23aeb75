// A minimal test registry, so that the core cross-compiles with nothing but a compiler.
// Every test runs once on each instruction set that the processor supports.
#pragma once

#include <stdexcept>
#include <string>

namespace palmcore::testing {

bool add_test(const char* name, void (*body)());

}  // namespace palmcore::testing

#define TEST(name)                                                             \
  static void name();                                                          \
  static const bool name##_added = ::palmcore::testing::add_test(#name, name); \
  static void name()

#define CHECK(...)                                                                         \
  do {                                                                                     \
    if (!(__VA_ARGS__)) {                                                                  \
      throw std::logic_error(__FILE__ ":" + std::to_string(__LINE__) + ": " #__VA_ARGS__); \
    }                                                                                      \
  } while (false)
