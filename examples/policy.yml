---
# Keeps databases apart and each application beside its cache, and evens out the rest.
goal: balance
rules:
  - name: databases apart
    servers: 'db-.*'
    never_with: 'db-.*'
  - name: app with its cache
    servers: '(\w+)-app-(\d+)'
    always_with: '(\w+)-cache-(\d+)'
headroom_mb: 4096
