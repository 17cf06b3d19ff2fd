---
# A small, made-up cloud that is lopsided and breaks both rules of policy.yml.
format: 1
taken_at: 2026-03-01T02:00:00Z
hosts:
  - {name: cmp01, vcpus: 24, memory_mb: 131072, cpu_allocation_ratio: 2.0}
  - {name: cmp02, vcpus: 24, memory_mb: 131072, cpu_allocation_ratio: 2.0}
  - {name: cmp03, vcpus: 24, memory_mb: 131072, cpu_allocation_ratio: 2.0}
  - {name: cmp04, vcpus: 24, memory_mb: 131072, cpu_allocation_ratio: 2.0}
servers:
  - {id: s01, name: db-shop-1, host: cmp01, vcpus: 8, memory_mb: 32768, project_id: shop, tags: [db]}
  - {id: s02, name: db-shop-2, host: cmp01, vcpus: 8, memory_mb: 32768, project_id: shop, tags: [db]}
  - {id: s03, name: shop-app-1, host: cmp01, vcpus: 4, memory_mb: 8192}
  - {id: s04, name: shop-web-1, host: cmp01, vcpus: 2, memory_mb: 4096}
  - {id: s05, name: ci-runner-1, host: cmp01, vcpus: 8, memory_mb: 16384}
  - {id: s06, name: ci-runner-2, host: cmp01, vcpus: 8, memory_mb: 16384}
  - {id: s07, name: licence-server, host: cmp01, vcpus: 2, memory_mb: 4096, locked: true}
  - {id: s08, name: shop-cache-1, host: cmp02, vcpus: 2, memory_mb: 8192}
  - {id: s09, name: shop-web-2, host: cmp02, vcpus: 2, memory_mb: 4096}
  - {id: s10, name: shop-app-2, host: cmp02, vcpus: 4, memory_mb: 8192}
  - {id: s11, name: shop-cache-2, host: cmp02, vcpus: 2, memory_mb: 8192}
  - {id: s12, name: archive, host: cmp02, vcpus: 4, memory_mb: 16384, status: SHUTOFF}
  - {id: s13, name: shop-web-3, host: cmp03, vcpus: 2, memory_mb: 4096}
  - {id: s14, name: wiki, host: cmp03, vcpus: 4, memory_mb: 8192}
server_groups:
  - {id: g1, name: shop-web, policy: anti-affinity, members: [s04, s09]}
aggregates:
  - {name: rack-a, hosts: [cmp01, cmp02], metadata: {rack: a}}
  - {name: rack-b, hosts: [cmp03, cmp04], metadata: {rack: b}}
