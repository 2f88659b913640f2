// What only Level Zero has, and the rules that the CPU driver enforces on any caller.
#include "runtime/level_zero/api.h"
#include "tests/runtime/fixture.h"

namespace ferry::runtime::level_zero {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// Calls the loader directly, on the device that the runtime has started.
struct Raw {
  Raw() {
    runtime::device();
    uint32_t one = 1;
    ze_driver_handle_t driver = nullptr;
    ZE_CALL(zeDriverGet, &one, &driver);
    ZE_CALL(zeDeviceGet, driver, &one, &device);
    ze_context_desc_t contextDescription{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ZE_CALL(zeContextCreate, driver, &contextDescription, &context);
    ze_command_queue_desc_t listDescription{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    ZE_CALL(zeCommandListCreateImmediate, context, device, &listDescription, &list);
    ze_event_pool_desc_t poolDescription{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr, ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                         2};
    ze_event_pool_handle_t pool = nullptr;
    ZE_CALL(zeEventPoolCreate, context, &poolDescription, 0, nullptr, &pool);
    for (uint32_t index : {0, 1}) {
      ze_event_desc_t description{ZE_STRUCTURE_TYPE_EVENT_DESC, nullptr, index};
      ZE_CALL(zeEventCreate, pool, &description, index ? &done : &never);
    }
    ze_host_mem_alloc_desc_t memoryDescription{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    ZE_CALL(zeMemAllocHost, context, &memoryDescription, 64, 0, reinterpret_cast<void**>(&memory));
  }

  ze_result_t fill(char value, size_t bytes, ze_event_handle_t signal, ze_event_handle_t after) {
    return api.zeCommandListAppendMemoryFill(list, memory, &value, 1, bytes, signal, after ? 1 : 0, &after);
  }

  ze_kernel_handle_t kernel(std::string_view name) {
    std::string code = codeOf(name);
    ze_module_desc_t description{ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr, ZE_MODULE_FORMAT_IL_SPIRV, code.size(),
                                 reinterpret_cast<const uint8_t*>(code.data())};
    ze_module_handle_t module = nullptr;
    ZE_CALL(zeModuleCreate, context, device, &description, &module, nullptr);
    ze_kernel_desc_t entry{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, abi::kEntryPoint};
    ze_kernel_handle_t result = nullptr;
    ZE_CALL(zeKernelCreate, module, &entry, &result);
    Arguments arguments;
    ZE_CALL(zeKernelSetArgumentValue, result, 0, sizeof arguments, &arguments);
    ZE_CALL(zeKernelSetGroupSize, result, 1, 1, 1);
    return result;
  }

  ze_result_t launch(ze_kernel_handle_t kernel) {
    ze_group_count_t groups{1, 1, 1};
    return api.zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 1, &never);
  }

  ze_device_handle_t device = nullptr;
  ze_context_handle_t context = nullptr;
  ze_command_list_handle_t list = nullptr;
  ze_event_handle_t never = nullptr, done = nullptr;
  char* memory = nullptr;
};

TEST(LevelZero, RefusesAKernelWithNarrowSubGroups) {
  EXPECT_THAT(failureOf(Failure::CompilerFailed, [] { device().load(codeOf("narrow"), kPlainLayout); }),
              HasSubstr("sub-groups of 16"));
}

TEST(LevelZero, RefusesAKernelThatNeedsSubGroupsAndWasNotVectorised) {
  EXPECT_THAT(failureOf(Failure::CompilerFailed, [] { device().load(codeOf("irreducible"), kPlainLayout); }),
              HasSubstr("was not vectorized"));
}

TEST(LevelZero, TakesItsTargetFromAnArcsLimitsAndShowsTheBuildLog) {
  auto onArc = [] {
    setenv("FERRY_CPU_ARC_LIMITS", "1", true);
    const DeviceInfo& info = device().info();
    EXPECT_FALSE(info.target.has.float64);
    EXPECT_EQ(info.target.maxArgumentBytes, 2040U);
    EXPECT_EQ(info.sharedBytesPerBlock, 64U << 10);
    std::fputs(failureOf(Failure::CompilerFailed, [] { device().load(codeOf("double"), kPlainLayout); }).c_str(),
               stderr);
  };
  EXPECT_IN_NEW_PROCESS(onArc(), HasSubstr("no 64-bit floating point"));
}

TEST(LevelZero, LeaksNoHandle) {
  auto useEverything = [] {
    setenv("ZE_ENABLE_VALIDATION_LAYER", "1", true);
    setenv("ZEL_ENABLE_BASIC_LEAK_CHECKER", "1", true);
    Discovery found = discoverDevices(DeviceChoice::Cpu);
    Device& own = *found.devices.at(0);
    std::unique_ptr<runtime::Kernel> large =
        own.load(codeOf("large_arguments", false), {.hiddenOffset = 32008, .argumentsInMemory = true});
    std::vector<Address> block(4001, own.allocate(MemoryKind::Managed, 4));
    std::unique_ptr<runtime::Queue> queue = own.createQueue(0);
    queue->launch(*large, {.arguments = std::as_bytes(std::span(block))});
    queue->record(true)->wait();
    own.free(MemoryKind::Managed, block[0]);
    own.createPhysicalMemory(own.info().virtualMemoryGranularity, false);
    failureOf(Failure::CompilerFailed, [&] { own.load(codeOf("narrow", false), kPlainLayout); });
  };
  EXPECT_IN_NEW_PROCESS(useEverything(), AllOf(HasSubstr("zeKernelDestroy = 2"), Not(HasSubstr("LEAK"))));
}

TEST(CpuDriver, RefusesAWaitAcrossListsOnAnEventWithNoScope) {
  auto waitAcross = [] {
    Raw raw;
    ASSERT_EQ(raw.fill(1, 1, raw.done, nullptr), ZE_RESULT_SUCCESS);
    ze_command_queue_desc_t description{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    ZE_CALL(zeCommandListCreateImmediate, raw.context, raw.device, &description, &raw.list);
    EXPECT_NE(raw.fill(2, 1, nullptr, raw.done), ZE_RESULT_SUCCESS);
  };
  EXPECT_IN_NEW_PROCESS(waitAcross(), HasSubstr("scopes"));
}

TEST(CpuDriver, RefusesARangeThatLeavesItsAllocation) {
  EXPECT_IN_NEW_PROCESS(EXPECT_EQ(Raw().fill(0, 65, nullptr, nullptr), ZE_RESULT_ERROR_INVALID_ARGUMENT),
                        HasSubstr("crosses the end"));
}

TEST(CpuDriver, InsistsOnIndirectAccess) {
  auto launch = [] {
    Raw raw;
    EXPECT_EQ(raw.launch(raw.kernel("add")), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  };
  EXPECT_IN_NEW_PROCESS(launch(), HasSubstr("lacks indirect access"));
}

TEST(CpuDriver, IsLostWhenSomethingInUseIsReleased) {
  using Release = ze_result_t (*)(Raw&);
  const std::pair<Release, const char*> kCases[] = {
      {[](Raw& raw) { return api.zeMemFree(raw.context, raw.memory); }, "memory was released"},
      {[](Raw& raw) { return api.zeEventHostReset(raw.never); }, "an event was reset"},
      {[](Raw& raw) { return api.zeEventDestroy(raw.done); }, "an event was destroyed"},
      {[](Raw& raw) { return api.zeCommandListDestroy(raw.list); }, "a command list was destroyed"},
      {[](Raw& raw) {
         ze_kernel_handle_t kernel = raw.kernel("wait_for_flag");
         api.zeKernelSetIndirectAccess(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST);
         raw.launch(kernel);
         return api.zeKernelDestroy(kernel);
       },
       "a kernel was destroyed"},
  };
  for (const auto& [release, rule] : kCases) {
    auto misuse = [&] {
      Raw raw;
      raw.fill(0, 64, raw.done, raw.never);
      EXPECT_EQ(release(raw), ZE_RESULT_ERROR_DEVICE_LOST);
    };
    EXPECT_IN_NEW_PROCESS(misuse(), HasSubstr(rule));
  }
}

TEST(CpuDriver, CanRunUnchainedCommandsOutOfOrder) {
  auto overtake = [] {
    setenv("FERRY_CPU_REORDER", "1", true);
    Raw raw;
    raw.fill(1, 64, nullptr, raw.never);
    raw.fill(2, 64, raw.done, nullptr);
    EXPECT_EQ(api.zeEventHostSynchronize(raw.done, 10'000'000'000), ZE_RESULT_SUCCESS);
    EXPECT_EQ(raw.memory[0], 2);
  };
  EXPECT_IN_NEW_PROCESS(overtake(), testing::IsEmpty());
}

}  // namespace
}  // namespace ferry::runtime::level_zero
