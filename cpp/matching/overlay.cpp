#include "matching/overlay.hpp"

namespace palmcore {
namespace {

// met_signs[m] sums the signs of the fixed cells that met a moving cell of value m.
float worse_half_of_directions(const AgreementTable& table,
                               const int (&met_signs)[kCellValues][kOrientations + 2], int cells) {
  float sums[kOrientations] = {};
  for (int moving = 0; moving < kCellValues; ++moving) {
    for (int k = 0; k < kOrientations; ++k)
      sums[k] += table.weights[moving][k] * float(met_signs[moving][k]);
  }
  std::sort(sums, sums + kOrientations);
  return 2 * (sums[0] + sums[1] + sums[2]) / float(std::max(cells, 1));
}

// Each cell's bits as +1 or -1, padded for vector adds; zeros for a masked cell.
struct Signs {
  int of[kCellValues][kOrientations + 2] = {};
  constexpr Signs() {
    for (int cell = 0; cell < kCellValues; ++cell) {
      for (int k = 0; k < kOrientations && cell != kMasked; ++k)
        of[cell][k] = cell >> k & 1 ? 1 : -1;
    }
  }
};
constexpr Signs kSigns;

int fine_cell(const Code& code, Step place) {
  return on_grid(place) ? code.cells[place.y * kFineSide + place.x] : kMasked;
}

}  // namespace

Overlay overlay(const Code& fixed, const Code& moving, const Alignment& alignment) {
  const AgreementTable& table = agreement_table(alignment.pose);
  Overlay found;
  Mean patches[4 * kBlocks], blocks[kBlocks];
  int met_signs[kCellValues][kOrientations + 2] = {};
  for (int cell = 0; cell < kCoarseCells; ++cell) {
    const int x = cell % kCoarseSide * 2, y = cell / kCoarseSide * 2;
    const Step places[2] = {alignment.place(x, y), alignment.place(x + 1, y + 1)};
    Mean fine, coarse;
    for (int i = 0; i < 2; ++i) {
      const int own = fine_cell(moving, {x + i, y + i}), other = fine_cell(fixed, places[i]);
      fine.add(table, own, other);
      for (int k = 0; k < kOrientations + 2; ++k) met_signs[own][k] += kSigns.of[other][k];
    }
    const auto under = [&](int i) {
      const Step place = on_grid(places[i]) ? places[i] : Step{};
      return std::int16_t(place.y / 2 * kCoarseSide + place.x / 2);
    };
    if (on_grid(places[0])) {
      coarse.add(table, moving.cells[kFineCells + cell], fixed.cells[kFineCells + under(0)]);
    }
    found.meetings[cell] = {{under(0), under(1)},
                            std::int8_t(fine.sum),
                            std::int8_t(fine.count),
                            std::int8_t(coarse.sum)};
    found.coarse.add(coarse);
    patches[y / 8 * 8 + x / 8].add(fine);
  }
  for (int i = 0; i < 4 * kBlocks; ++i) {
    found.fine.add(patches[i]);
    blocks[i / 16 * 4 + i % 8 / 2].add(patches[i]);
  }
  found.worse_directions = worse_half_of_directions(table, met_signs, found.fine.count);
  found.worse_half_of_blocks = worst_area(blocks, found.fine.count / 2);
  found.worst_third_of_patches = worst_area(patches, found.fine.count / 3);
  return found;
}

Mean rigid_agreement(const Code& fixed, const Code& moving, const Pose& pose) {
  const AgreementTable& table = agreement_table(pose);
  const Alignment rigid{pose, {}};
  Mean mean;
  for (int y = 0; y < kFineSide; ++y) {
    for (int x = y % 2; x < kFineSide; x += 2) {
      mean.add(table, fine_cell(moving, {x, y}), fine_cell(fixed, rigid.place(x, y)));
    }
  }
  return mean;
}

void map_agreement(const Code& fixed, const Code& moving, const Alignment& alignment,
                   std::int8_t* agreement) {
  const AgreementTable& table = agreement_table(alignment.pose);
  for (int cell = 0; cell < kFineCells; ++cell) {
    const Step place = alignment.place(cell % kFineSide, cell / kFineSide);
    agreement[cell] = table.whole[moving.cells[cell]][fine_cell(fixed, place)];
  }
}

float worst_area(std::span<const Mean> regions, int cells) {
  // Counting the lower values has no branches to mispredict, as a sort has.
  const int count = int(regions.size());
  float values[kMostRegions];
  int order[kMostRegions];
  for (int i = 0; i < count; ++i) values[i] = regions[i].value();
  for (int i = 0; i < count; ++i) {
    int rank = 0;
    for (int j = 0; j < count; ++j)
      rank += (values[j] < values[i]) | ((values[j] == values[i]) & (j < i));
    order[rank] = i;
  }
  float sum = 0;
  for (int rank = 0, left = cells; rank < count && left > 0; ++rank) {
    const int taken = std::min(left, regions[order[rank]].count);
    sum += values[order[rank]] * float(taken);
    left -= taken;
  }
  return sum / float(std::max(cells, 1));
}

}  // namespace palmcore
