#include "cli/nvidia_files.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "libraries/redirect/library_names.h"
#include "support/files.h"
#include "support/format.h"

namespace ferry::cli {
namespace {

constexpr NvidiaLibrary kNvidiaLibraries[] = {
    {"cuda", "the driver", "cu"},
    {"cudart", "the runtime", "cuda"},
    {"cublas", "cuBLAS", "cublas", "cublasCreate_v2"},
    {"cublasLt", "cuBLASLt", "cublasLt", "cublasLtCreate"},
    {"cudnn*", "cuDNN", "cudnn", "cudnnCreate"},
    {"cufft", "cuFFT", "cufft", "cufftCreate"},
    {"curand", "cuRAND", "curand", "curandCreateGenerator"},
    {"cusolver", "cuSOLVER", "cusolver", "cusolverDnCreate"},
    {"cusparse", "cuSPARSE", "cusparse", "cusparseCreate"},
    {"nvidia-ml", "NVML", "nvml"},
    {.stem = "nvrtc*", .name = "NVRTC", .needsGpu = false},
    {.stem = "nvJitLink", .name = "nvJitLink", .needsGpu = false},
    {.stem = "nvvm", .name = "NVVM", .needsGpu = false},
    {.stem = "nvfatbin", .name = "nvFatbin", .needsGpu = false},
    {.stem = "nvToolsExt", .name = "NVTX", .needsGpu = false},
    {.stem = "nvtx3interop", .name = "NVTX", .needsGpu = false},
    {"cudss*", "cuDSS"},
    {"cufftw", "cuFFTW"},
    {"cufftMp", "cuFFTMp"},
    {"cufile*", "GPUDirect Storage"},
    {"cuobjclient", "GPUDirect Storage"},
    {"cupti", "profiling with CUPTI"},
    {"nvperf*", "profiling with CUPTI"},
    {"pcsamplingutil", "profiling with CUPTI"},
    {"checkpoint", "profiling with CUPTI"},
    {"cusolverM*", "cuSOLVER on several GPUs"},
    {"cusparseLt", "cuSPARSELt"},
    {"custatevec", "cuQuantum"},
    {"cutensor*", "cuTENSOR"},
    {"nccl", "NCCL"},
    {"npp*", "NPP"},
    {"nvblas", "NVBLAS"},
    {"nvcomp*", "nvCOMP"},
    {"nvcuvid", "NVIDIA's video decoder"},
    {"nvidia-encode", "NVIDIA's video encoder"},
    {"nvidia-*", "NVIDIA's other driver libraries"},
    {"nvinfer*", "TensorRT"},
    {"nvonnxparser", "TensorRT"},
    {"nvjpeg*", "nvJPEG"},
    {"nvoptix", "OptiX"},
    {"nvshmem*", "NVSHMEM"},
};

constexpr std::string_view kNvidiaTools[] = {"__nvcc_device_query",
                                             "cicc",
                                             "cudafe++",
                                             "cuobjdump",
                                             "fatbinary",
                                             "nvcc",
                                             "nvdisasm",
                                             "nvlink",
                                             "nvprune",
                                             "ptxas",
                                             "ptxas-blackwell"};

// The first whose text is in the function's name.
constexpr std::pair<std::string_view, std::string_view> kFeatures[] = {
    {"Graphics", "sharing with graphics"},
    {"GL", "sharing with graphics"},
    {"VDPAU", "sharing with graphics"},
    {"External", "external memory and semaphores"},
    {"NvSci", "external memory and semaphores"},
    {"Multicast", "multicast memory"},
    {"TensorMap", "tensor maps"},
    {"Cluster", "clusters of blocks"},
    {"GreenCtx", "green contexts"},
    {"cusolverSp", "cuSOLVER's sparse solvers"},
    {"cusolverRf", "cuSOLVER's sparse solvers"},
};

// cudaMalloc and __cudaPushCallConfiguration have the prefix "cuda"; neither has "cu".
bool hasApiPrefix(std::string_view function, std::string_view prefix) {
  if (function.starts_with("__")) function.remove_prefix(2);
  return function.starts_with(prefix) && function.size() > prefix.size() &&
         std::isupper(static_cast<unsigned char>(function[prefix.size()]));
}

const NvidiaLibrary* firstLibrary(auto matches) {
  const auto* found = std::ranges::find_if(kNvidiaLibraries, matches);
  return found == std::end(kNvidiaLibraries) ? nullptr : found;
}

}  // namespace

const NvidiaLibrary* nvidiaLibraryNamed(std::string_view fileName) {
  const std::string soname = redirect::sonameOf(fileName).text;
  return firstLibrary([&](const NvidiaLibrary& library) {
    std::string start = format("lib{}.", library.stem);
    if (start.ends_with("*.")) start.resize(start.size() - 2);
    return soname.starts_with(start);
  });
}

const NvidiaLibrary* nvidiaLibraryMarkedBy(std::string_view function) {
  return firstLibrary([&](const NvidiaLibrary& library) { return !function.empty() && library.marker == function; });
}

// The longest prefix wins: cublasLtMatmul is not cuBLAS's.
const NvidiaLibrary* nvidiaLibraryOf(std::string_view function) {
  const NvidiaLibrary* best = nullptr;
  for (const NvidiaLibrary& library : kNvidiaLibraries) {
    const size_t longest = best ? best->functionPrefix.size() : 0;
    if (library.functionPrefix.size() > longest && hasApiPrefix(function, library.functionPrefix)) best = &library;
  }
  return best;
}

bool isNvidiasFile(const std::string& path) {
  const std::filesystem::path file = std::filesystem::weakly_canonical(path);
  if (file.parent_path() == std::filesystem::weakly_canonical(installedPath("lib/ferry"))) return false;
  const std::string name = file.filename();
  return nvidiaLibraryNamed(name) || std::ranges::count(kNvidiaTools, name);
}

std::string replacementOf(std::string_view fileName) {
  std::string path = installedPath(format("lib/ferry/{}", redirect::sonameOf(fileName).text));
  return std::filesystem::exists(path) ? path : "";
}

std::string featureOf(std::string_view function) {
  for (auto [text, feature] : kFeatures) {
    if (function.find(text) != function.npos) return std::string(feature);
  }
  const NvidiaLibrary* library = nvidiaLibraryOf(function);
  return format("some calls of {}", library ? library->name : "CUDA");
}

}  // namespace ferry::cli
