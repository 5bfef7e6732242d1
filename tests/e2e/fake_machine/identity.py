"""What a GPU answers to clGetDeviceInfo, in the way of its vendor's driver."""

import re
import struct

from .machine import VENDORS
from .sysfs import uuid_at

TYPE, VENDOR_ID, MAX_MEM_ALLOC_SIZE, GLOBAL_MEM_SIZE = 0x1000, 0x1001, 0x1010, 0x101F
NAME, VENDOR, DRIVER_VERSION, HOST_UNIFIED_MEMORY = 0x102B, 0x102C, 0x102D, 0x1035
UUID_KHR, PCI_BUS_INFO_KHR = 0x106A, 0x410F
PCI_BUS_ID_NV, PCI_SLOT_ID_NV, PCI_DOMAIN_ID_NV = 0x4008, 0x4009, 0x400A
TOPOLOGY_AMD, BOARD_NAME_AMD = 0x4037, 0x4038
TYPE_GPU = 4


def c_string(text):
    return text.encode(errors="surrogateescape") + b"\0"


def address_answers(query, address):
    """The extension that a query belongs to, and its answers."""
    # NVIDIA's slot is the bare device number, and AMD's answer has no domain.
    domain, bus, device, function = (int(part, 16) for part in re.split("[:.]", address))
    return {
        "khr": ("cl_khr_pci_bus_info",
                {PCI_BUS_INFO_KHR: struct.pack("4I", domain, bus, device, function)}),
        "nv": ("cl_nv_device_attribute_query",
               {PCI_BUS_ID_NV: struct.pack("I", bus),
                PCI_SLOT_ID_NV: struct.pack("I", device),
                PCI_DOMAIN_ID_NV: struct.pack("I", domain)}),
        "amd": ("cl_amd_device_attribute_query",
                {TOPOLOGY_AMD: struct.pack("I17x3B", 1, bus, device, function)}),
        None: ("", {}),
    }[query]


def identity(gpu, address, second_listing):
    """The extensions of a GPU, and its answers."""
    vendor = VENDORS[gpu.vendor]
    query = vendor.address_query if gpu.address_query == "default" else gpu.address_query
    extensions, answers = address_answers("khr" if second_listing else query, address)
    answers |= {
        TYPE: struct.pack("Q", TYPE_GPU),
        VENDOR_ID: struct.pack("I", vendor.id),
        MAX_MEM_ALLOC_SIZE: struct.pack("Q", gpu.largest_buffer),
        GLOBAL_MEM_SIZE: struct.pack("Q", gpu.memory),
        NAME: c_string(gpu.name or vendor.gpu_name),
        VENDOR: c_string(vendor.company),
        DRIVER_VERSION: c_string("123.45"),
        HOST_UNIFIED_MEMORY: struct.pack("I", gpu.integrated),
    }
    if second_listing:
        return extensions, answers
    if gpu.vendor == "amd":
        extensions += " cl_amd_copy_buffer_p2p"
        answers |= {BOARD_NAME_AMD: answers[NAME], NAME: c_string("gfx90a:sramecc+:xnack-")}
    elif gpu.uuid:
        extensions += " cl_khr_device_uuid"
        answers[UUID_KHR] = uuid_at(address).bytes
    if gpu.vendor == "nvidia" and not gpu.moves_host_buffers:
        extensions += " cl_nv_create_buffer"
    return extensions, answers
