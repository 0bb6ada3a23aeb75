// The rules from responses to bits. Each gives every cell a symbol, whose bit p is plane p's.
#include "codes/filter.simd.hpp"

namespace palmcore::PALMCORE_ISA {
namespace {

constexpr int kCells = kWordBits * kWordBits;
constexpr int kLargest = 0x7fffffff;

PALMCORE_INLINE Sums magnitude(Sums sums) { return sums < 0 ? -sums : sums; }

PALMCORE_INLINE Words signs(const Responses* responses, int filters, int row, int spacing = 1) {
  Words symbol{};
  for (int filter = 0; filter < filters; ++filter) {
    symbol = responses[filter][row] > 0 ? symbol | 1u << filter * spacing : symbol;
  }
  return symbol;
}

// The same for all rows at once, which matters where every pixel is filtered.
PALMCORE_INLINE void signs(const Responses* responses, int filters, Words (&symbols)[kRowsAtOnce]) {
  for (Words& symbol : symbols) symbol = Words{};
  for (int filter = 0; filter < filters; ++filter) {
    for (int i = 0; i < kRowsAtOnce; ++i) {
      symbols[i] = responses[filter][i] > 0 ? symbols[i] | 1u << filter : symbols[i];
    }
  }
}

PALMCORE_INLINE Words strongest_phase(const Responses* responses, int filters, int row) {
  Words symbol{};
  Vec<float> strongest = splat(-1.0f);
  for (int filter = 0; filter < filters; filter += 2) {
    const auto real = __builtin_convertvector(responses[filter][row], Vec<float>);
    const auto imaginary = __builtin_convertvector(responses[filter + 1][row], Vec<float>);
    const Vec<float> power = real * real + imaginary * imaginary;
    symbol = power > strongest ? signs(responses + filter, 2, row) : symbol;
    strongest = max(power, strongest);
  }
  return symbol;
}

// Returns an index into the table. Of equal responses, the earlier filter's ranks first.
PALMCORE_INLINE Words ranks(const Responses* responses, int filters, int row) {
  Sums least = splat(kLargest), next = least, first{}, second{}, side{};
  for (int filter = 0; filter < filters; ++filter) {
    const Sums response = responses[filter][row], wins = response < least;
    const Sums after = responses[filter + 1 < filters ? filter + 1 : 0][row];
    const Sums before = responses[(filter ? filter : filters) - 1][row];
    second = wins ? first : response < next ? splat(filter) : second;
    first = wins ? splat(filter) : first;
    side = wins ? after < before : side;
    next = min(next, max(least, response));
    least = min(least, response);
  }
  return Words((first * filters + second) * 2 - side);
}

// Returns a limit that just the `count` least magnitudes do not exceed, with their equals.
int limit_of_least(const std::uint32_t* magnitudes, int count) {
  const auto* vectors = reinterpret_cast<const Sums*>(magnitudes);
  Sums largest{};
  for (int i = 0; i < kCells / kWordLanes; ++i) largest = max(largest, vectors[i]);
  int low = 0, high = reduce<std::int32_t>(largest, [](auto a, auto b) { return max(a, b); });
  while (low < high) {
    const int middle = low + (high - low) / 2;
    Sums stronger{};
#pragma GCC unroll 8
    for (int i = 0; i < kCells / kWordLanes; ++i) stronger -= vectors[i] > middle;
    const int within = kCells - sum_lanes<std::int32_t>(stronger);
    if (within == count) return middle;
    if (within < count) low = middle + 1;
    if (within > count) high = middle;
  }
  return low;
}

// Gives each cell the symbol rule(responses, row of the responses, cell) of its middle pixel.
template <class Symbol>
void sample(const BankView& bank, const CropJob& job, Symbol rule) {
  filter_crop<kPitch>(bank, job, kPitch / 2, [&](int row, int lane, const Responses* responses) {
    for (int i = 0; i < kRowsAtOnce; ++i) {
      const int cell = (row + i) * kWordBits + lane;
      store(job.cells + cell, rule(responses, i, cell));
    }
  });
}

void mark_fragile(const BankView& bank, const CropJob& job) {
  const int filters = bank.filter_count;
  std::uint32_t* magnitudes = job.cells + kCells;
  sample(bank, job, [&](const Responses* responses, int row, int cell) {
    for (int filter = 0; filter < filters; ++filter) {
      store(magnitudes + filter * kCells + cell, magnitude(responses[filter][row]));
    }
    return signs(responses, filters, row, 2);
  });
  for (int filter = 0; filter < filters; ++filter, magnitudes += kCells) {
    const int limit = limit_of_least(magnitudes, job.weakest);
    for (int cell = 0; cell < kCells; cell += kWordLanes) {
      const Words stable = Words(Sums(load(magnitudes + cell)) > limit) & 2u << 2 * filter;
      store(job.cells + cell, load(job.cells + cell) | stable);
    }
  }
}

void keep_extremes(const BankView& bank, const CropJob& job) {
  static_assert(kRowsAtOnce == kPitch);
  const int filters = bank.filter_count;
  std::uint32_t* impacts = job.cells + kCells;
  for (int column = 0; column < kPitch; ++column) {
    filter_crop<1>(bank, job, column, [&](int row, int lane, const Responses* responses) {
      const int cell = row / kPitch * kWordBits + lane;
      Sums strongest = column ? Sums(load(impacts + cell)) : splat(-1);
      Words symbol = column ? load(job.cells + cell) : Words{};
      Sums impact[kPitch] = {};
      Words bits[kPitch];
      signs(responses, filters, bits);
      for (int filter = 0; filter < filters; ++filter) {
        for (int i = 0; i < kPitch; ++i) impact[i] += magnitude(responses[filter][i]);
      }
      for (int i = 0; i < kPitch; ++i) {
        symbol = impact[i] > strongest ? bits[i] : symbol;
        strongest = max(impact[i], strongest);
      }
      store(impacts + cell, strongest);
      store(job.cells + cell, symbol);
    });
  }
}

void pack(const CropJob& job, int phase) {
  const Shape shape = job.shape;
  for (int plane = 0; plane < shape.planes; ++plane) {
    std::uint32_t* words = job.planes + (plane * shape.phases + phase) * shape.rows;
    const std::uint32_t* symbols = job.cells;
    for (int row = 0; row < shape.rows; ++row, symbols += kWordBits) {
      std::uint32_t word = 0;
      for (int lane = 0; lane < kWordBits; lane += kWordLanes) {
        word |= top_bits(load(symbols + lane) << (31 - plane)) << lane;
      }
      words[row] = word;
    }
  }
}

void encode_pixels(const BankView& bank, const CropJob& job) {
  const int filters = bank.filter_count;
  std::uint32_t* cells = job.cells;
  for (int phase = 0; phase < kPitch; ++phase) {
    filter_crop<1>(bank, job, phase, [&](int row, int lane, const Responses* responses) {
      Words bits[kRowsAtOnce];
      signs(responses, filters, bits);
      for (int i = 0; i < kRowsAtOnce; ++i) store(cells + (row + i) * kWordBits + lane, bits[i]);
    });
    pack(job, phase);
  }
}

void encode(const BankView& bank, const CropJob& job) {
  const int filters = bank.filter_count;
  switch (job.rule) {
    case Rule::pixel_signs:
      return encode_pixels(bank, job);
    case Rule::signs:
      sample(bank, job, [=](auto* all, int row, int) { return signs(all, filters, row); });
      break;
    case Rule::phase:
      sample(bank, job,
             [=](auto* all, int row, int) { return strongest_phase(all, filters, row); });
      break;
    case Rule::ranks:
      sample(bank, job, [=](auto* all, int row, int) { return ranks(all, filters, row); });
      for (int cell = 0; cell < kCells; ++cell) job.cells[cell] = job.table[job.cells[cell]];
      break;
    case Rule::fragile:
      mark_fragile(bank, job);
      break;
    case Rule::extreme:
      keep_extremes(bank, job);
      break;
  }
  pack(job, 0);
}

}  // namespace

const codes::CoderKernels coder_kernels = {encode};

}  // namespace palmcore::PALMCORE_ISA
