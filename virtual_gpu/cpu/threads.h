// The threads that stand for the device. They take none of the application's signals, nor its floating-point mode.
#pragma once

#include <pthread.h>

#include <functional>

namespace virtual_cpu {

// Also true on the workers that the OpenCL runtime starts. It may be called from a signal handler.
bool onDeviceThread();

pthread_t startDeviceThread(std::function<void()> work);

// Runs `work` on a new device thread, and passes on what it throws. Refuses if the device is lost meanwhile.
// In the constructor of a plug-in, that thread is this one.
void runOnDeviceThread(const std::function<void()>& work);

// Runs `work` on this thread, so that the threads which it starts are device threads.
void runAsDeviceThread(const std::function<void()>& work);

}  // namespace virtual_cpu
