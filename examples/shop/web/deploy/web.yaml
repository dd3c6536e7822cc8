apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
    lok8s.dev/name: web
spec:
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: web
          image: lok8s.local/web
          ports:
            - containerPort: 8080
          readinessProbe:
            tcpSocket:
              port: 8080
            periodSeconds: 1
---
apiVersion: v1
kind: Service
metadata:
  name: web
  labels:
    lok8s.dev/name: web
spec:
  selector:
    app: web
  ports:
    - port: 80
      targetPort: 8080
