#include "roi/consensus.hpp"

namespace palmcore::roi {
namespace {

constexpr float kCostScale = 4;
constexpr float kAgreeWithin = 0.08f;  // palm breadths

float agreement(const Webs& a, const Webs& b) {
  const float apart = std::max(length(a.left.end - b.left.end), length(a.right.end - b.right.end));
  const float z = apart / (kAgreeWithin * (a.breadth + b.breadth) / 2);
  return std::exp(-z * z / 2);
}

}  // namespace

Reading consensus(const std::vector<Reading>& readings) {
  const float least = std::ranges::min(readings, {}, &Reading::cost).cost;
  const auto vote = [&](const Reading& voter, const Reading& candidate) {
    return std::exp((least - voter.cost) / kCostScale) * agreement(voter.webs, candidate.webs);
  };
  const auto support = [&](const Reading& candidate) {
    float total = 0;
    for (const Reading& voter : readings) total += vote(voter, candidate);
    return total;
  };
  const Reading centre = std::ranges::max(readings, {}, support);
  Reading best =
      std::ranges::max(readings, {}, [&](const Reading& voter) { return vote(voter, centre); });

  const float total = support(centre);
  Webs& mean = best.webs;
  mean.left.end = mean.right.end = {};
  mean.breadth = 0;
  for (const Reading& voter : readings) {
    const float share = vote(voter, centre) / total;
    for (Separator Webs::* side : {&Webs::left, &Webs::right}) {
      (mean.*side).end = (mean.*side).end + (voter.webs.*side).end * share;
      (mean.*side).open |= (voter.webs.*side).open && share > 0.1f;
    }
    mean.breadth += voter.webs.breadth * share;
  }
  return best;
}

}  // namespace palmcore::roi
