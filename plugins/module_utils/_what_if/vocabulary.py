"""The words that are OpenStack's or ours, and so say nothing of one cloud. An anonymised file keeps no others."""

from __future__ import annotations

import re

from .._model.nova_settings import MODELLED_FILTERS
from .._policy.names import COST_NAMES, FILTER_NAMES

ANONYMISED = "anonymised"
HINTS = ("same_host", "different_host", "query", "build_near_host_ip", "cidr")

# The settings that planning reads: `hw:x` in a flavor, and `hw_x` in an image.
SETTING = re.compile(
    r"hw[:_](architecture|cdrom_bus|cpu_policy|cpu_thread_policy|emulator_threads_policy|disk_bus|emulation_architecture|ephemeral_encryption"
    r"|ephemeral_encryption_format|firmware_stateless|maxphysaddr_mode|mem_encryption|mem_page_size|numa_nodes"
    r"|pci_numa_affinity_policy|pmem|sound_model|tpm_model|tpm_secret_security|tpm_version|video_model|vif_model"
    r"|viommu_model|virtio_packed_ring|vm_mode)"
    r"|os[:_]secure_boot|hw_maxphysaddr_bits|img_hv_type|img_hv_requested_version|disk_format"
    r"|pci_passthrough:alias|accel:device_profile|blazar:preemptible"
)
STANDARD_NAME = re.compile(  # of a trait or a resource class. Placement makes all others start with CUSTOM_
    r"(COMPUTE|HW|MISC|OWNER|STORAGE|NET|NUMA|VGPU)_[A-Z0-9_]+"
    r"|VCPU|PCPU|MEMORY_MB|DISK_GB|VGPU|PGPU|FPGA|PCI_DEVICE|SRIOV_NET_VF|IPV4_ADDRESS|MEM_ENCRYPTION_CONTEXT"
)
_NUMBER = re.compile(r"[<>=!]{0,2}(\d{1,7}(\.\d{1,4}){0,2}([kmg]i?b)?)?", re.IGNORECASE)
_KEY = re.compile(
    rf"(trait|resources):({STANDARD_NAME.pattern})|capabilities:(host|stats)|instance_type|max_instances_per_host"
    r"|blazar:owner"
    r"|2001:db8:[0-9a-f:]*|/\d{1,3}|<or>"
)
_VALUES = """
    t true on y yes f false off n no none required forbidden optional disabled preferred legacy file other
    dedicated mixed shared isolate require prefer small large any socket passthrough emulate
    tpm-crb tpm-tis user host deployment luks luksv2 plain hvm xen exe
    qemu kvm lxc ironic vmware hyperv zvm fake
    x86_64 x86-64 amd64 x64 i386 i486 i586 i686 x86_32 x86_32p aarch64 arm64 armv7l ppc64 ppc64le s390x riscv64
    aki ami ari iso ploop qcow2 raw vdi vhd vhdx vmdk
    fdc ide sata scsi uml usb virtio bochs cirrus gop qxl ramfb vga vmvga auto intel smmuv3
    e1000 e1000e igb lan9118 ne2k_pci netfront pcnet rtl8139 spapr-vlan vmxnet vmxnet3
    active build deleted error hard_reboot migrating password paused reboot rebuild rescue resize revert_resize
    shelved shelved_offloaded shutoff soft_deleted suspended unknown verify_resize nostate shutdown crashed zone
"""
_WORDS = frozenset((*_VALUES.split(), *HINTS, *MODELLED_FILTERS, *COST_NAMES, *FILTER_NAMES, ANONYMISED))


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\s,]+", text)


def is_public(text: str) -> bool:
    return all(
        word.lower() in _WORDS or any(each.fullmatch(word) for each in (_NUMBER, _KEY, SETTING, STANDARD_NAME))
        for word in words_of(text)
    )
