build:
  dockerfile: Dockerfile
  only: [www]
  live_update:
    sync:
      - local_path: www
        remote_path: /www
ports:
  - from: 3001
    to: 8080
