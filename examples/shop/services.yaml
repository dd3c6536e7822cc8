# Each service has a directory with a lok8s.yaml. Saving this file takes effect at once.
services:
  api:
    enabled: true
  web:
    enabled: true
