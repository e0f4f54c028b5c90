#include "node/probe/topology.hpp"

#include <algorithm>
#include <memory>
#include <tuple>

#include <fmt/format.h>
#include <hwloc.h>

#include "base/affinity.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "node/probe/gpus.hpp"

namespace assay::node {
namespace {

using placement::Gpu;
using placement::Vendor;
using Topology = std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)>;

Topology load_topology(const TopologySource& source) {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) throw base::system_error("cannot start hwloc");
  Topology topology(raw, hwloc_topology_destroy);
  // These plug-ins open displays and devices, and leak. hwloc's Linux back end lists PCI by itself.
  for (const char* plugin : {"pci", "gl", "opencl"}) {
    hwloc_topology_set_components(raw, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, plugin);
  }
  // Otherwise a GPU whose CPUs are all outside our cgroup would seem near to those inside.
  hwloc_topology_set_flags(raw, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  if (source.gpus) {
    hwloc_topology_set_type_filter(raw, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    // On a live machine these would make hwloc start every vendor's runtime.
    if (source.xml) {
      hwloc_topology_set_type_filter(raw, HWLOC_OBJ_OS_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    }
  }
  if (!source.xml) {
    if (hwloc_topology_load(raw) != 0) throw base::system_error("hwloc cannot read the topology");
  } else if (hwloc_topology_set_xml(raw, source.xml->c_str()) != 0 ||
             hwloc_topology_load(raw) != 0) {
    throw base::usage_error("hwloc cannot read the topology in " + source.xml->string(),
                            "unset HWLOC_XMLFILE, or write the file with this hwloc's lstopo");
  }
  return topology;
}

std::vector<hwloc_obj_t> objects_at(hwloc_topology_t topology, int depth) {
  std::vector<hwloc_obj_t> objects;
  for (hwloc_obj_t at = nullptr; (at = hwloc_get_next_obj_by_depth(topology, depth, at));) {
    objects.push_back(at);
  }
  return objects;
}

base::IdSet cpus_in(hwloc_const_bitmap_t bitmap, const base::IdSet* among = nullptr) {
  base::IdSet cpus;
  for (int cpu = -1; (cpu = hwloc_bitmap_next(bitmap, cpu)) >= 0;) {
    if (among == nullptr || among->contains(cpu)) cpus.add(cpu);
  }
  return cpus;
}

std::string bus_id_of(hwloc_obj_t device) {
  const auto& pci = device->attr->pcidev;
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", pci.domain, pci.bus, pci.dev, pci.func);
}

/// An AMD partition has a function number for which there is no PCI device, so it takes its card's.
base::IdSet cpus_near(hwloc_topology_t topology, const std::filesystem::path& sys,
                      const std::string& bus_id) {
  if (bus_id.empty()) return {};
  const std::string card = bus_id.substr(0, bus_id.size() - 1) + "0";
  base::IdSet near;
  if (hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(topology, card.c_str())) {
    near = cpus_in(hwloc_get_non_io_ancestor_obj(topology, device)->cpuset);
  } else {
    const auto list = base::read_if_present(sys / "bus/pci/devices" / card / "local_cpulist");
    near = base::IdSet::parse(base::trim(list)).value_or(near);
  }
  // Firmware that does not know names every CPU.
  const bool says_nothing = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE) > 1 &&
                            near == cpus_in(hwloc_get_root_obj(topology)->cpuset);
  return says_nothing ? base::IdSet() : near;
}

std::optional<Vendor> gpu_vendor(const hwloc_obj_attr_u::hwloc_pcidev_attr_s& pci) {
  const bool is_display = pci.class_id >> 8 == 0x03;
  if (pci.vendor_id == 0x10de && is_display) return Vendor::nvidia;
  if (pci.vendor_id == 0x1002 && (is_display || pci.class_id == 0x1200)) return Vendor::amd;
  if (pci.vendor_id == 0x8086 && is_display) return Vendor::intel;
  return std::nullopt;
}

struct RecordedCard {
  Gpu gpu;
  std::optional<int> amd_number;
  int tiles = 1;
  bool computes = false;
};

/// A card appears once for each runtime that knows it, always below its one PCI device.
RecordedCard recorded_card(hwloc_obj_t device, Vendor vendor) {
  constexpr unsigned vga = 0x0300;
  RecordedCard card{.gpu = {.vendor = vendor, .bus_id = bus_id_of(device)},
                    .computes = vendor == Vendor::nvidia || device->attr->pcidev.class_id != vga};
  for (hwloc_obj_t at = device->io_first_child; at != nullptr; at = at->next_sibling) {
    const std::string_view name = at->name != nullptr ? at->name : "";
    if (const char* uuid = hwloc_obj_get_info_by_name(at, "NVIDIAUUID")) card.gpu.uuid = uuid;
    if (const char* uuid = hwloc_obj_get_info_by_name(at, "AMDUUID")) {
      card.gpu.uuid = fmt::format("GPU-{:0>16}", uuid);
    }
    if (name.starts_with("rsmi")) card.amd_number = base::to_number<int>(name.substr(4));
    if (name.starts_with("ze")) card.tiles = std::max(1, static_cast<int>(at->io_arity));
    card.computes |=
        name.starts_with("rsmi") || name.starts_with("ze") || name.starts_with("opencl");
  }
  return card;
}

DevicesByVendor recorded_devices(hwloc_topology_t topology, const base::Variables& environment) {
  std::vector<RecordedCard> cards;
  for (hwloc_obj_t device : objects_at(topology, HWLOC_TYPE_DEPTH_PCI_DEVICE)) {
    const auto vendor = gpu_vendor(device->attr->pcidev);
    if (vendor) cards.push_back(recorded_card(device, *vendor));
  }
  std::ranges::sort(cards, {}, [](const RecordedCard& card) {
    return std::tie(card.amd_number, card.gpu.bus_id);
  });
  DevicesByVendor devices;
  std::vector<IntelCard> intel;
  for (RecordedCard& card : cards) {
    if (!card.computes) continue;
    std::vector<Device>& siblings = devices[card.gpu.vendor];
    card.gpu.entry = std::to_string(siblings.size());
    siblings.push_back(device_of(card.gpu));
    if (card.gpu.vendor == Vendor::intel) intel.push_back({card.gpu, card.tiles});
  }
  if (!intel.empty()) devices[Vendor::intel] = intel_devices(intel, environment);
  return devices;
}

}  // namespace

placement::NodeShape read_shape(const TopologySource& source) {
  const Topology owner = load_topology(source);
  hwloc_topology_t topology = owner.get();
  const bool is_recorded = source.xml && hwloc_topology_is_thissystem(topology) == 0;
  // The affinity lies within the cgroup's cpuset.
  const base::IdSet allowed =
      is_recorded ? cpus_in(hwloc_topology_get_allowed_cpuset(topology)) : base::affinity();

  placement::NodeShape shape;
  const int core_depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  for (hwloc_obj_t core : objects_at(topology, core_depth)) {
    base::IdSet threads = cpus_in(core->cpuset, &allowed);
    if (!threads.empty()) shape.cores.push_back(std::move(threads));
  }
  for (hwloc_obj_t domain : objects_at(topology, HWLOC_TYPE_DEPTH_NUMANODE)) {
    const base::IdSet cpus = cpus_in(domain->cpuset);
    const bool is_new = std::ranges::count(shape.numa_domains, cpus) == 0;
    if (is_new && !cpus_in(domain->cpuset, &allowed).empty()) shape.numa_domains.push_back(cpus);
  }
  if (!source.gpus) return shape;
  shape.gpus = usable_gpus(is_recorded ? recorded_devices(topology, source.environment)
                                       : driver_devices(source.sys, source.environment),
                           source.environment);
  for (Gpu& gpu : shape.gpus) gpu.near_cpus = cpus_near(topology, source.sys, gpu.bus_id);
  return shape;
}

}  // namespace assay::node
