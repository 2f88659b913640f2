// Launches that failed because their kernel could not be loaded or translated, and whose error nobody has fetched.
// This is a shared library of its own, so that libcudart.so.12 and libcudart.so.13 in one process keep a single list.
#pragma once

#pragma GCC visibility push(default)
extern "C" {

// Adds `error` for the calling thread.
void ferryAddFailedLaunch(int error) noexcept;
// The calling thread has fetched `error`.
void ferryForgetFailedLaunch(int error) noexcept;
// Empties the list, and returns its oldest error from any thread, or 0.
int ferryTakeFailedLaunch() noexcept;
// Returns the oldest error that this has not returned before, or 0. The list keeps it.
int ferryShowFailedLaunch() noexcept;
}
#pragma GCC visibility pop
