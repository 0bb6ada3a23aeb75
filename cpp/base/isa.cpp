#include "base/isa.hpp"

#include <atomic>
#include <cstdint>
#include <stdexcept>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace palmcore {
namespace {

#if defined(__x86_64__)
bool has_all(unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; }

// CPUID is read directly because __builtin_cpu_supports needs a runtime that clang-cl lacks.
std::vector<Isa> detect() {
  std::vector<Isa> found{Isa::baseline};
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __get_cpuid(1, &eax, &ebx, &ecx, &edx);
  if (!has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_POPCNT)) return found;

  unsigned saved_by_os = 0;
  __asm__("xgetbv" : "=a"(saved_by_os), "=d"(edx) : "c"(0));
  constexpr unsigned kYmmState = 0x06, kZmmState = 0xe6;
  if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx)) return found;
  if (!has_all(saved_by_os, kYmmState) || !has_all(ebx, bit_AVX2 | bit_BMI | bit_BMI2))
    return found;
  found.push_back(Isa::avx2);

  if (!has_all(saved_by_os, kZmmState) ||
      !has_all(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL)) {
    return found;
  }
  found.push_back(Isa::avx512);
  if (has_all(ecx, bit_AVX512VNNI | bit_AVX512VPOPCNTDQ | bit_AVX512BITALG | bit_AVX512VBMI)) {
    found.push_back(Isa::avx512icl);
  }
  return found;
}
#else
std::vector<Isa> detect() { return {Isa::PALMCORE_ONLY_ISA}; }
#endif

const std::vector<Isa> supported = detect();
std::atomic<Isa> active{supported.back()};

}  // namespace

const std::vector<Isa>& supported_isas() { return supported; }

const char* isa_name(Isa isa) {
  constexpr const char* kNames[] = {"baseline", "avx2", "avx512", "avx512icl", "neon"};
  return kNames[static_cast<int>(isa)];
}

Isa active_isa() { return active.load(std::memory_order_relaxed); }

void set_isa(const std::string& name) {
  std::string choices;
  for (Isa isa : supported) {
    if (name == isa_name(isa)) return active.store(isa, std::memory_order_relaxed);
    choices += (choices.empty() ? "" : ", ") + std::string(isa_name(isa));
  }
  throw std::invalid_argument("this processor has no instruction set '" + name + "'; it runs " +
                              choices);
}

}  // namespace palmcore
