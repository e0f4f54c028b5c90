// A stand-in for a GPU program; see fake_nvml.hpp.
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace {

namespace fs = std::filesystem;
using Options = std::map<std::string, std::string>;
using Devices = std::vector<fs::path>;

std::string word_in(const fs::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

Devices numbered(const fs::path& folder, int first) {
  Devices devices;
  for (int i = first; exists(folder / std::to_string(i)); ++i) {
    if (!exists(folder / std::to_string(i) / "handle_fault")) {
      devices.push_back(folder / std::to_string(i));
    }
  }
  return devices;
}

std::optional<fs::path> named(const Devices& devices, const std::string& entry) {
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (entry == std::to_string(i) || word_in(devices[i] / "uuid").starts_with(entry)) {
      return devices[i];
    }
    if (!entry.starts_with("MIG-")) continue;
    if (auto slice = named(numbered(devices[i] / "slices", 0), entry)) return slice;
  }
  return std::nullopt;
}

Devices filtered(const Devices& devices, const char* variable) {
  const char* list = std::getenv(variable);
  if (list == nullptr) return devices;
  Devices left;
  std::istringstream entries(list);
  for (std::string entry; std::getline(entries, entry, ',');) {
    const auto device = named(devices, entry);
    if (!device) break;
    left.push_back(*device);
  }
  return left;
}

void hold(const Options& options) {
  using std::chrono::milliseconds;
  if (!options.contains("--until")) {
    const int time = options.contains("--hold") ? std::stoi(options.at("--hold")) : 1000;
    std::this_thread::sleep_for(milliseconds(time));
    return;
  }
  for (int i = 0; i < 6000 && !fs::exists(options.at("--until")); ++i) {
    std::this_thread::sleep_for(milliseconds(10));
  }
}

int use_gpu(const Options& options) {
  const char* nvml = std::getenv("FAKE_NVML");
  const char* sys = std::getenv("ASSAY_SYSFS");
  if (nvml == nullptr && sys == nullptr) return 2;
  const bool amd = nvml == nullptr;
  const fs::path top = amd ? fs::path(sys).parent_path() : nvml;
  const fs::path kfd = top / "sys/class/kfd/kfd";
  Devices devices = amd ? numbered(kfd / "topology/nodes", 1) : numbered(top / "gpus", 0);
  if (!options.contains("--ignore-binding")) {
    if (amd) devices = filtered(devices, "ROCR_VISIBLE_DEVICES");
    const bool hip = amd && std::getenv("HIP_VISIBLE_DEVICES") != nullptr;
    devices = filtered(devices, hip ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES");
  }
  const std::size_t index = options.contains("--device") ? std::stoul(options.at("--device")) : 0;
  if (index >= devices.size()) {
    std::fprintf(stderr, "fake-gpu: there is no device %zu\n", index);
    return 1;
  }
  const std::ifstream driver(top / (amd ? "dev/kfd" : "dev/nvidiactl"));
  const std::string pid = std::to_string(getpid());
  const fs::path context =
      amd ? kfd / "proc" / pid / ("vram_" + word_in(devices[index] / "gpu_id"))
          : devices[index] / (options.contains("--mps") ? "mps" : "compute") / pid;
  create_directories(context.parent_path());
  std::ofstream(context) << "4096\n";
  std::printf("on device %s\n", devices[index].filename().c_str());
  std::fflush(stdout);
  hold(options);
  remove_all(amd ? context.parent_path() : context);
  return 0;
}

}  // namespace

int main(int count, char** arguments) try {
  Options options;
  for (const std::string& word : std::vector<std::string>(arguments + 1, arguments + count)) {
    options[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }
  if (!options.contains("--child") || fork() == 0) return use_gpu(options);
  int status = 0;
  return wait(&status) > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 1;
} catch (const std::exception& fault) {
  std::fprintf(stderr, "fake-gpu: %s\n", fault.what());
  return 2;
}
