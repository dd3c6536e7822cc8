build:
  dockerfile: Dockerfile
  only: [www]
  live_update:
    sync:
      - local_path: www
        remote_path: /www
ports:
  - from: 3000
    to: 8080
links:
  - url: http://localhost:3000
    name: Shop
tilt:
  resource_deps: [api]
