apiVersion: cluster.lok8s.dev/v1beta1
kind: Lo
metadata:
  name: shop
spec:
  kubernetes:
    version: v1.34.3
  cluster:
    domain: lok8s.dev
  nodes:
    hostPorts: false # the services are reached through forwarded ports, not 80 and 443
  bootstrap: [] # no addons: kind brings its own network plugin
