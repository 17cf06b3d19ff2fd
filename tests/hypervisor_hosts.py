"""Folders laid out like deployed hosts, with a stand-in for virsh that answers from files."""

SECRET = "s3cr3t"
FSID = "11111111-2222-3333-4444-555555555555"
GUEST = "aaaaaaaa-0000-0000-0000-000000000001"
NOVA_CONF = f"""\
[DEFAULT]
host = cmp01
transport_url = rabbit://nova:{SECRET}@mq
reserved_huge_pages = node:0,size:2048,count:64
reserved_huge_pages = node:1,size:4,count:512
[compute]
cpu_dedicated_set = 0-7,^0,^4
cpu_shared_set = "0,4"
[libvirt]
images_type = rbd
images_rbd_pool = vms
images_rbd_ceph_conf = /etc/ceph/east.conf
rbd_secret_uuid = {SECRET}
cpu_mode = custom
cpu_models = old
[pci]
device_spec = {{"address": "{SECRET}"}}
"""
_UNITS = "etc/systemd/system/multi-user.target.wants"
_CEPH = f"[global]\n\tfsid = {FSID}\n\tkey = {SECRET}\n"
_OSA = "openstack/venvs/nova-31/etc/nova"
LAYOUTS = {
    "kolla": {
        "etc/kolla/nova-compute/nova.conf": NOVA_CONF,
        "etc/kolla/nova-compute/east.conf": _CEPH,
        "etc/kolla/nova-libvirt/config.json": "",
    },
    "osa": {f"{_OSA}/nova.conf": NOVA_CONF, "etc/ceph/east.conf": _CEPH, f"{_UNITS}/nova-compute.service": ""},
    "debian": {
        "etc/nova/nova.conf": "[DEFAULT]\nhost = replaced\n",
        "etc/nova/nova-compute.conf": NOVA_CONF,
        "etc/ceph/east.conf": _CEPH,
        f"{_UNITS}/nova-compute.service": "",
    },
    "rdo": {
        "etc/nova/nova.conf": NOVA_CONF,
        "etc/ceph/east.conf": _CEPH,
        f"{_UNITS}/openstack-nova-compute.service": "",
    },
}
_VIRSH = """\
#!/bin/sh
while [ "$1" != --connect ]; do shift; done
case "$3 $4" in
  "--readonly domcapabilities" | "--readonly hypervisor-cpu-baseline") exit 1 ;;
  --readonly*) /bin/cat "{folder}/${{4%% *}}" ;;
  domcapabilities* | hypervisor-cpu-baseline*) /bin/cat "{folder}/$3" ;;
  *) exit 1 ;;
esac
"""


def _cell(node, cores):
    cpus = "".join(f"<cpu id='{cpu}' siblings='{core},{core + 4}'/>" for core in cores for cpu in (core, core + 4))
    pages = "<pages size='4'>1048576</pages><pages size='2048'>2048</pages><pages size='1048576'>0</pages>"
    return f"<cell id='{node}'><memory unit='KiB'>8388608</memory>{pages}<cpus>{cpus}</cpus></cell>"


def _features(*names):
    return "<cpu>" + "".join(f"<feature policy='require' name='{name}'/>" for name in names) + "</cpu>"


ANSWERS = {
    "hostname": "cmp01.example\n",
    "list": f"{GUEST}\n",
    "capabilities": f"<capabilities><host><topology><cells>{_cell(0, (0, 1))}{_cell(1, (2, 3))}"
    "</cells></topology></host></capabilities>",
    "domcapabilities": "<d><arch>x86_64</arch><cpu><mode name='custom'><model usable='yes'>Old</model>"
    "<model usable='no'>New</model></mode></cpu></d>",
    "hypervisor-cpu-baseline": _features("sse2", "avx", "hle", "pcid"),
    "cpu-baseline": _features("sse2", "hle"),
    "dumpxml": f"""\
<domain type='kvm' id='1'>
  <uuid>{GUEST}</uuid>
  <memoryBacking><hugepages><page size='2048' unit='KiB' nodeset='0'/></hugepages></memoryBacking>
  <cputune><vcpupin vcpu='0' cpuset='1'/><vcpupin vcpu='1' cpuset='0,4'/><emulatorpin cpuset='5'/></cputune>
  <numatune><memnode cellid='0' mode='strict' nodeset='0'/></numatune>
  <cpu mode='custom'><model>Old</model><feature policy='require' name='pcid'/><feature policy='disable' name='hle'/>
    <numa><cell id='0' cpus='0-1' memory='1048576' unit='KiB'/></numa></cpu>
  <devices><graphics passwd='{SECRET}'/></devices>
</domain>
""",
}


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def deployed(folder, layout, more=""):
    """Returns the folder to put on PATH. Kolla's has only podman, since its virsh is in a container."""
    write_files(folder, {name: text + more * (text == NOVA_CONF) for name, text in LAYOUTS[layout].items()})
    if layout == "osa":
        (folder / "etc/nova").symlink_to(f"../{_OSA}")
    program = "podman" if layout == "kolla" else "virsh"
    write_files(folder / "bin", {**ANSWERS, program: _VIRSH.format(folder=folder / "bin")})
    (folder / "bin" / program).chmod(0o755)
    return folder / "bin"
