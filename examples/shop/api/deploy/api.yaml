apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  labels:
    lok8s.dev/name: api
spec:
  selector:
    matchLabels:
      app: api
  template:
    metadata:
      labels:
        app: api
    spec:
      containers:
        - name: api
          image: lok8s.local/api
          ports:
            - containerPort: 8080
          readinessProbe:
            tcpSocket:
              port: 8080
            periodSeconds: 1
          volumeMounts:
            - name: data
              mountPath: /data
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: api-data
---
apiVersion: v1
kind: Service
metadata:
  name: api
  labels:
    lok8s.dev/name: api
spec:
  selector:
    app: api
  ports:
    - port: 80
      targetPort: 8080
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: api-data
  labels:
    lok8s.dev/name: api
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Mi
