---
affinity:
  'db-.*': {never_with: 'db-.*'}
  '(\w+)-app-(\d+)': {always_with: '(\w+)-cache-(\d+)'}
