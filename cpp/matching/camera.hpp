// Where two crops lay in their pictures.
#pragma once

#include "matching/alignment.hpp"
#include "matching/strokes.hpp"

namespace palmcore {

// The pose in which marks on the camera would agree. Where a crop's place is not known, it may
// have stayed put.
Pose camera_pose(const Strokes* fixed, const Strokes* moving);

}  // namespace palmcore
