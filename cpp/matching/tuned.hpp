// The matcher's tuned constants. scripts/fit_matcher.py derives those in fitted.hpp, and
// scripts/measure_accuracy.py measures what the others cost and gain.
#pragma once

#include "matching/fitted.hpp"

namespace palmcore {

// The search. Stored calibrations of signs-1 depend on these.

// Either of these earns a pair more poses. About one unrelated pair in twenty has one.
inline constexpr float kPromising = 0.53f;
inline constexpr int kPromisingVotes = 129;
inline constexpr int kMostPoses = 4;
// Under one unrelated pair in a hundred reaches this, and goes on to be compared on every cell.
inline constexpr float kWorthRefining = 0.58f;
// Chance agrees this much less on every cell than on every fourth.
inline constexpr float kQuickToFull = 0.8f;
inline constexpr int kMostRefits = 3;
// A smaller overlap is scored as if it were this share of the crop.
inline constexpr float kLeastOverlap = 0.3f;

// No other alignment will beat one this good.
inline constexpr float kCertain = 1.0f;
// Between this and kCertain, the other direction may align the pair better.
inline constexpr float kUndecided = 0.5f;
// One palm agrees with itself over most of its area and in every direction, where a shared blemish
// agrees in one place and stripes in one direction. The worse half of each bounds the similarity.
inline constexpr float kAreaGain = 1.7f, kDirectionGain = 1.5f;

// Pairs with strokes.

// Noise spares the coarse scale and uneven light the fine, so the similarity takes in both.
inline constexpr float kCoarseShare = 0.23f;
// Past this smoothness a palm shows little but its main lines, which people share, and chance
// agreement grows faster than kChance says.
inline constexpr float kFeatureless = 2.05f, kFeaturelessChance = 0.25f;
// The log of the odds that the proof must give for one palm. Less is asked where one code has no
// strokes, because stored templates must go on matching.
inline constexpr float kLeastProof = 1.2f, kLeastOneSidedProof = 0;
// Dirt on the glass is the likeliest mark, so up to this much more is asked as the share of the
// agreement that is fixed to the camera rises between the other two.
inline constexpr float kStillProof = 1.8f, kStillShareFrom = 0.7f, kStillShareTo = 0.9f;
// It is asked from a score of about 3. A pair that lacks no more than kNearMiss keeps a similarity
// between these two, so that it still ranks above most strangers.
inline constexpr float kProofFrom = 0.505f, kLeastNearMiss = 0.48f, kNearMiss = 4.5f;

}  // namespace palmcore
