// Usage: core_tests [part of a test's name]
#include <cstdio>
#include <cstring>
#include <utility>
#include <vector>

#include "base/isa.hpp"
#include "base/parallel.hpp"
#include "tests/check.hpp"

namespace palmcore::testing {

static auto& all_tests() {
  static std::vector<std::pair<const char*, void (*)()>> tests;
  return tests;
}

bool add_test(const char* name, void (*body)()) {
  all_tests().emplace_back(name, body);
  return true;
}

}  // namespace palmcore::testing

int main(int argc, char** argv) {
  using namespace palmcore;
  int passed = 0, failed = 0;
  for (Isa isa : supported_isas()) {
    std::printf("instruction set %s\n", isa_name(isa));
    for (auto [name, body] : testing::all_tests()) {
      if (argc > 1 && !std::strstr(name, argv[1])) continue;
      set_isa(isa_name(isa));
      set_thread_count(3);
      try {
        body();
        ++passed;
      } catch (const std::exception& error) {
        std::printf("FAILED %s: %s\n", name, error.what());
        ++failed;
      }
    }
  }
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed > 0 || passed == 0;
}
