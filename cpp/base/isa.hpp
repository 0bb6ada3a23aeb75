// Run-time choice of instruction set.
#pragma once

#include <string>
#include <vector>

namespace palmcore {

// avx512icl is AVX-512 with the Ice Lake additions (VNNI, VPOPCNTDQ, BITALG, VBMI).
enum class Isa { baseline, avx2, avx512, avx512icl, neon };

// The sets that this processor runs, slowest first.
const std::vector<Isa>& supported_isas();
const char* isa_name(Isa isa);
Isa active_isa();
// Throws std::invalid_argument for a set that is unknown or that this processor lacks.
void set_isa(const std::string& name);

}  // namespace palmcore

// Declares a table of function pointers that a *.simd.cpp file defines once per instruction set,
// and `active_<name>()`, which picks one. Pick once per call, outside the loops.
#if defined(__x86_64__)
#define PALMCORE_KERNEL_TABLE(Table, name) \
  namespace baseline {                     \
  extern const Table name;                 \
  }                                        \
  namespace avx2 {                         \
  extern const Table name;                 \
  }                                        \
  namespace avx512 {                       \
  extern const Table name;                 \
  }                                        \
  namespace avx512icl {                    \
  extern const Table name;                 \
  }                                        \
  inline const Table& active_##name() {    \
    switch (active_isa()) {                \
      case Isa::avx512icl:                 \
        return avx512icl::name;            \
      case Isa::avx512:                    \
        return avx512::name;               \
      case Isa::avx2:                      \
        return avx2::name;                 \
      default:                             \
        return baseline::name;             \
    }                                      \
  }
#else
#if defined(__aarch64__)
#define PALMCORE_ONLY_ISA neon
#else
#define PALMCORE_ONLY_ISA baseline
#endif
#define PALMCORE_KERNEL_TABLE(Table, name) \
  namespace PALMCORE_ONLY_ISA {            \
  extern const Table name;                 \
  }                                        \
  inline const Table& active_##name() { return PALMCORE_ONLY_ISA::name; }
#endif
