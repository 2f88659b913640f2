#pragma once

namespace ferry {

// Whether this thread is running a library's constructor or destructor for the dynamic loader, which may hold its lock.
bool isCalledByLoader();

}  // namespace ferry
