// An nvidia-smi, for the scripts that ask it whether there is a GPU, and which. `ferry run` puts it on PATH.
#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <ranges>
#include <vector>

#include "libraries/nvml/probe.h"
#include "support/error.h"
#include "support/text.h"

namespace ferry::nvml {
namespace {

// NVIDIA's exit statuses.
constexpr int kInvalidArgument = 2, kNotFound = 6, kNoDriver = 9;

struct Exit {
  int status;
  std::string message;
};

using Words = std::vector<std::string>;

Words splitAtCommas(std::string_view list) {
  Words words;
  for (const auto word : list | std::views::split(',')) std::erase(words.emplace_back(word.begin(), word.end()), ' ');
  return words;
}

struct Gpu {
  size_t index;
  const DeviceFacts& facts;

  std::string busId() const { return format("{:08X}:{:02X}:{:02X}.0", facts.pciDomain, facts.pciBus, facts.pciDevice); }
  std::string mebibytes() const { return std::to_string(facts.memoryBytes >> 20); }
  std::string capability() const { return format("{}.{}", facts.major, facts.minor); }
};

std::string localTime() {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  const std::time_t seconds = std::chrono::system_clock::to_time_t(now);
  char text[32];
  std::strftime(text, sizeof text, "%Y/%m/%d %T", std::localtime(&seconds));
  return format("{}.{:03}", text, now.time_since_epoch().count() % 1000);
}

struct Field {
  std::string_view name, alias, unit;
  std::string (*value)(const Gpu&);  // Null if Ferry does not know it.
};

constexpr Field kFields[] = {
    {"index", "", "", [](const Gpu& gpu) { return std::to_string(gpu.index); }},
    {"count", "", "", [](const Gpu&) { return std::to_string(probeDevices().size()); }},
    {"name", "gpu_name", "", [](const Gpu& gpu) { return std::string(gpu.facts.name.data()); }},
    {"uuid", "gpu_uuid", "", [](const Gpu& gpu) { return uuidOf(gpu.facts); }},
    {"pci.bus_id", "gpu_bus_id", "", [](const Gpu& gpu) { return gpu.busId(); }},
    {"compute_cap", "", "", [](const Gpu& gpu) { return gpu.capability(); }},
    {"compute_mode", "", "", [](const Gpu&) { return std::string("Default"); }},
    {"driver_version", "", "", [](const Gpu&) { return std::string(kDriverRelease); }},
    {"timestamp", "", "", [](const Gpu&) { return localTime(); }},
    // As in NVML, a process knows only of its own allocations.
    {"memory.total", "", "MiB", [](const Gpu& gpu) { return gpu.mebibytes(); }},
    {"memory.free", "", "MiB", [](const Gpu& gpu) { return gpu.mebibytes(); }},
    {"memory.used", "", "MiB", [](const Gpu&) { return std::string("0"); }},
};

// NVIDIA's other fields, by how their names start. Those for which a GPU has no sensor or setting read as [N/A].
constexpr std::pair<std::string_view, std::string_view> kUnknownFamilies[] = {{"utilization.", "%"},
                                                                              {"fan.", "%"},
                                                                              {"power.management", ""},
                                                                              {"power.", "W"},
                                                                              {"enforced.power.", "W"},
                                                                              {"clocks.", "MHz"},
                                                                              {"memory.", "MiB"},
                                                                              {"clocks_", ""},
                                                                              {"temperature.", ""},
                                                                              {"pci.", ""},
                                                                              {"pcie.", ""},
                                                                              {"ecc.", ""},
                                                                              {"mig.", ""},
                                                                              {"encoder.", ""},
                                                                              {"retired_pages.", ""},
                                                                              {"accounting.", ""},
                                                                              {"inforom.", ""},
                                                                              {"display_", ""},
                                                                              {"driver_model.", ""},
                                                                              {"persistence_mode", ""},
                                                                              {"pstate", ""},
                                                                              {"serial", ""},
                                                                              {"gpu_serial", ""},
                                                                              {"vbios_version", ""}};

Field fieldNamed(std::string_view name) {
  for (const Field& field : kFields) {
    if (name == field.name || (!name.empty() && name == field.alias)) return field;
  }
  for (auto [start, unit] : kUnknownFamilies) {
    if (name.starts_with(start)) return {name, "", unit};
  }
  throw Exit{kInvalidArgument, format("Field \"{}\" is not a valid field to query.", name)};
}

struct Request {
  enum class Form : uint8_t { Table, List, Gpus, Processes, Version, Help } form = Form::Table;
  Words fields, ids;
  bool hasHeader = true, hasUnits = true;
};

constexpr char kHelp[] = R"(This is Ferry's nvidia-smi. It lists the devices on which Ferry runs CUDA programs.

  nvidia-smi [-i ID,...]
  nvidia-smi -L
  nvidia-smi --query-gpu=FIELD,... [--format=csv[,noheader][,nounits]] [-i ID,...]
  nvidia-smi --version

Fields: index, count, name, uuid, pci.bus_id, compute_cap, compute_mode, driver_version, timestamp, memory.total,
memory.free and memory.used. It cannot see what other processes use. NVIDIA's other fields read as [N/A].)";

Request parse(std::span<char*> words) {
  Request request;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string_view word = words[at], option = word.substr(0, word.find('='));
    const auto values = [&] {
      if (option == word && at + 1 == words.size()) throw Exit{kInvalidArgument, format("{} needs a value.", option)};
      return splitAtCommas(option == word ? words[++at] : word.substr(option.size() + 1));
    };
    if (option == "-L" || option == "--list-gpus") {
      request.form = Request::Form::List;
    } else if (option == "--version") {
      request.form = Request::Form::Version;
    } else if (option == "-h" || option == "--help" || option == "--help-query-gpu") {
      request.form = Request::Form::Help;
    } else if (option == "--query-gpu" || option == "--query-compute-apps") {
      request.form = option == "--query-gpu" ? Request::Form::Gpus : Request::Form::Processes;
      request.fields = values();
    } else if (option == "-i" || option == "--id") {
      request.ids = values();
    } else if (option == "--format") {
      for (const std::string& format : values()) {
        if (format == "noheader")
          request.hasHeader = false;
        else if (format == "nounits")
          request.hasUnits = false;
        else if (format != "csv")
          throw Exit{kInvalidArgument, "The format must be csv, with noheader or nounits."};
      }
    } else {
      throw Exit{kInvalidArgument, format("Ferry's nvidia-smi has no option {}. See nvidia-smi --help.", option)};
    }
  }
  return request;
}

std::vector<Gpu> chooseGpus(const Words& ids) {
  const std::span<const DeviceFacts> devices = probeDevices();
  if (devices.empty())
    throw Exit{kNoDriver, "NVIDIA-SMI has failed because Ferry found no device. See `ferry devices`."};
  std::vector<Gpu> gpus;
  for (size_t index = 0; index < devices.size(); ++index) {
    const Gpu gpu{index, devices[index]};
    const auto names = [&](const std::string& id) {
      return id == std::to_string(index) || id == uuidOf(gpu.facts) ||
             (id.find(':') != id.npos && lowerCase(gpu.busId()).ends_with(lowerCase(id)));
    };
    if (ids.empty() || std::ranges::any_of(ids, names)) gpus.push_back(gpu);
  }
  if (gpus.empty()) throw Exit{kNotFound, "No devices were found"};
  return gpus;
}

std::string cudaVersion() { return format("{}.{}", CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10); }

void printTable(const std::vector<Gpu>& gpus) {
  const auto row = [](const auto&... cells) {
    std::puts(format("| {:>3}  {:<44.44}  {:<16}  {:>10}  {:>10} |", cells...).c_str());
  };
  const std::string rule = "+" + std::string(93, '-') + "+";
  std::puts(rule.c_str());
  std::puts(format("| {:<91} |", format("NVIDIA-SMI {0} (Ferry)      Driver Version: {0}      CUDA Version: {1}",
                                        kDriverRelease, cudaVersion()))
                .c_str());
  std::puts(rule.c_str());
  row("GPU", "Name", "Bus-Id", "Memory", "Capability");
  for (const Gpu& gpu : gpus)
    row(gpu.index, gpu.facts.name.data(), gpu.busId(), gpu.mebibytes() + "MiB", gpu.capability());
  std::puts(rule.c_str());
  std::puts("This is Ferry's nvidia-smi, not NVIDIA's. Ferry runs CUDA programs on these devices.");
}

void printQuery(const Request& request, const std::vector<Gpu>& gpus) {
  std::vector<Field> fields;
  std::ranges::transform(request.fields, std::back_inserter(fields), fieldNamed);
  const auto printRow = [&](auto cellOf) { std::puts(join(fields | std::views::transform(cellOf)).c_str()); };
  if (request.hasHeader)
    printRow([](const Field& field) {
      return field.unit.empty() ? std::string(field.name) : format("{} [{}]", field.name, field.unit);
    });
  for (const Gpu& gpu : gpus) {
    printRow([&](const Field& field) -> std::string {
      if (!field.value) return "[N/A]";
      return request.hasUnits && !field.unit.empty() ? format("{} {}", field.value(gpu), field.unit) : field.value(gpu);
    });
  }
}

void answer(const Request& request) {
  switch (request.form) {
    case Request::Form::Help: std::puts(kHelp); break;
    case Request::Form::Version:
      std::puts(format("NVIDIA-SMI version  : {0} (Ferry)\nDRIVER version      : {0}\nCUDA Version        : {1}",
                       kDriverRelease, cudaVersion())
                    .c_str());
      break;
    case Request::Form::Table: printTable(chooseGpus(request.ids)); break;
    case Request::Form::Gpus: printQuery(request, chooseGpus(request.ids)); break;
    case Request::Form::List:
      for (const Gpu& gpu : chooseGpus(request.ids))
        std::puts(format("GPU {}: {} (UUID: {})", gpu.index, gpu.facts.name.data(), uuidOf(gpu.facts)).c_str());
      break;
    case Request::Form::Processes:  // It knows of none.
      if (request.hasHeader) std::puts(join(request.fields).c_str());
  }
}

}  // namespace
}  // namespace ferry::nvml

int main(int count, char** words) try {
  ferry::nvml::answer(ferry::nvml::parse({words + 1, words + count}));
} catch (const ferry::nvml::Exit& exit) {
  std::puts(exit.message.c_str());  // NVIDIA's says these on standard output.
  return exit.status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "ferry: %s\n", error.what());
  return ferry::nvml::kNoDriver;
}
