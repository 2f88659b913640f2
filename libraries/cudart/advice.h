#pragma once

namespace ferry::cudart {

// For a module with no PTX, in the file that holds `address`. If that is a well-known package's, which a user would not
// rebuild, says once what to install instead.
void adviseOnMissingPtx(const void* address);

}  // namespace ferry::cudart
