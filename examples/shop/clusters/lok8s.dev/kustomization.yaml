resources:
  - ../../api/deploy/api.yaml
  - ../../web/deploy/web.yaml
