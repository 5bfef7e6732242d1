<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" cpuset="0x3f" complete_cpuset="0x3f" nodeset="0x7" complete_nodeset="0x7" allowed_cpuset="0x3f" allowed_nodeset="0x7">
    <info name="HostName" value="made-up"/>
    <object type="Package" os_index="0" cpuset="0xf" complete_cpuset="0xf" nodeset="0x1" complete_nodeset="0x1">
      <object type="NUMANode" os_index="0" cpuset="0xf" complete_cpuset="0xf" nodeset="0x1" complete_nodeset="0x1" local_memory="1073741824"/>
      <object type="Core" os_index="0" cpuset="0x3" complete_cpuset="0x3" nodeset="0x1" complete_nodeset="0x1">
        <object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
        <object type="PU" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x1" complete_nodeset="0x1"/>
      </object>
      <object type="Core" os_index="2" cpuset="0xc" complete_cpuset="0xc" nodeset="0x1" complete_nodeset="0x1">
        <object type="PU" os_index="2" cpuset="0x4" complete_cpuset="0x4" nodeset="0x1" complete_nodeset="0x1"/>
        <object type="PU" os_index="3" cpuset="0x8" complete_cpuset="0x8" nodeset="0x1" complete_nodeset="0x1"/>
      </object>
      <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[00-01]">
        <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[01-01]" pci_busid="0000:00:01.0" pci_type="0604 [8086:2030] [0000:0000] 00" pci_link_speed="2.0">
          <object type="PCIDev" pci_busid="0000:01:00.0" pci_type="0302 [10de:1eb8] [0000:0000] 00" pci_link_speed="15.75">
            <object type="OSDev" name="nvml0" osdev_type="5">
              <info name="GPUModel" value="Tesla T4"/>
              <info name="NVIDIASerial" value="42"/>
            </object>
          </object>
        </object>
        <object type="PCIDev" pci_busid="0000:00:05.0" pci_type="0300 [1a03:2000] [0000:0000] 00" pci_link_speed="0"/>
      </object>
    </object>
    <object type="Package" os_index="1" cpuset="0x30" complete_cpuset="0x30" nodeset="0x6" complete_nodeset="0x6">
      <object type="NUMANode" os_index="1" cpuset="0x30" complete_cpuset="0x30" nodeset="0x2" complete_nodeset="0x2" local_memory="1073741824"/>
      <object type="NUMANode" os_index="2" cpuset="0x30" complete_cpuset="0x30" nodeset="0x4" complete_nodeset="0x4" local_memory="1073741824"/>
      <object type="Core" os_index="4" cpuset="0x30" complete_cpuset="0x30" nodeset="0x6" complete_nodeset="0x6">
        <object type="PU" os_index="4" cpuset="0x10" complete_cpuset="0x10" nodeset="0x6" complete_nodeset="0x6"/>
        <object type="PU" os_index="5" cpuset="0x20" complete_cpuset="0x20" nodeset="0x6" complete_nodeset="0x6"/>
      </object>
      <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[80-83]">
        <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[81-83]" pci_busid="0000:80:01.0" pci_type="0604 [1022:1453] [0000:0000] 00" pci_link_speed="1.0">
          <object type="Bridge" bridge_type="1-1" depth="2" bridge_pci="0000:[82-83]" pci_busid="0000:81:00.0" pci_type="0604 [1002:14a0] [0000:0000] 00" pci_link_speed="1.0">
            <object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[83-83]" pci_busid="0000:82:00.0" pci_type="0604 [1002:14a1] [0000:0000] 00" pci_link_speed="31.5">
              <object type="PCIDev" pci_busid="0000:83:00.0" pci_type="0300 [1002:66a1] [0000:0000] 00" pci_link_speed="31.5"/>
            </object>
          </object>
        </object>
      </object>
    </object>
  </object>
</topology>
