// What programs hand to the driver, and where their files keep it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::frontend::image {

// In the message for a module that another build could give PTX.
inline constexpr std::string_view kOnlyMachineCode = "only NVIDIA's machine code";

// The text of a PTX file, or a fatbin's newest PTX that a device of this capability (89 for 8.9) can use.
// A cubin gives that of its sources, if it was made under Ferry. Throws Failure::NoPtx, with the remedy, if there is
// none.
std::string extractPtx(std::string image, uint32_t capability);

// The images in a file: the fatbins and PTX texts inside an executable, library, object or archive, or else the file
// itself if it is an image.
std::vector<std::string_view> findImages(std::string_view file);

}  // namespace ferry::frontend::image
