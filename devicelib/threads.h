// The sub-group operations that helpers use on a warp.
#pragma once

#include "devicelib/helper.h"

LOCAL uint shuffle32(uint value, uint lane) { return sub_group_shuffle(value, lane); }

LOCAL uint ballot32(bool vote) { return sub_group_ballot(vote).x; }

LOCAL uint firstLane(uint lanes) { return 31 - clz(lanes & -lanes); }
