# Workloads for the test on a real cluster. Most are broken on purpose, each in one way.
apiVersion: v1
kind: Secret
metadata: {name: web}
stringData: {password: hunter2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: main
          image: lab/nettools:1
          command: [sh, -c, 'hostname >/www/index.html; head -c 8000000 /dev/zero >/www/big; echo "up on $(hostname)"; exec httpd -f -p 8080 -h /www']
          env:
            - {name: MODE, value: test}
            - {name: PASSWORD, valueFrom: {secretKeyRef: {name: web, key: password}}}
          volumeMounts: [{name: www, mountPath: /www}]
          readinessProbe: {httpGet: {path: /, port: 8080}, periodSeconds: 1}
      volumes: [{name: www, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "lab/nettools:1", command: [echo, done]}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: yearly}
spec:
  schedule: "0 0 1 1 *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: main, image: "only-in-a-template:1"}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  storageClassName: absent
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Mi}}
---
apiVersion: v1
kind: Pod
metadata: {name: crash}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: main
      image: lab/nettools:1
      command: [sh, -c, 'echo "run $(cat /proc/sys/kernel/random/uuid)"; echo no DB_URL; exit 1']
---
apiVersion: v1
kind: Pod
metadata: {name: init}
spec:
  terminationGracePeriodSeconds: 0
  initContainers: [{name: migrate, image: "lab/nettools:1", command: [sh, -c, "echo no schema; exit 3"]}]
  containers:
    - name: main
      image: lab/nettools:1
      command: [sleep, "3600"]
---
apiVersion: v1
kind: Pod
metadata: {name: pull}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: main
      image: localhost:1/absent:1
---
apiVersion: v1
kind: Pod
metadata: {name: command}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: main
      image: lab/nettools:1
      command: [absent]
---
apiVersion: v1
kind: Pod
metadata: {name: greedy}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: main
      image: lab/nettools:1
      command: [sleep, "3600"]
      resources: {requests: {cpu: "1000"}}
---
apiVersion: v1
kind: Pod
metadata: {name: claim}
spec:
  terminationGracePeriodSeconds: 0
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
  containers:
    - name: main
      image: lab/nettools:1
      command: [sleep, "3600"]
---
apiVersion: v1
kind: Pod
metadata: {name: readiness}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: main
      image: lab/nettools:1
      command: [httpd, -f, -p, '8080', -h, /tmp]
      readinessProbe: {httpGet: {path: /absent, port: 8080}, periodSeconds: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: liveness}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: main
      image: lab/nettools:1
      command: [sleep, "3600"]
      livenessProbe: {exec: {command: [sh, -c, 'echo stuck; exit 1']}, periodSeconds: 1, failureThreshold: 1, terminationGracePeriodSeconds: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: startup}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: main
      image: lab/nettools:1
      command: [sleep, "3600"]
      startupProbe: {tcpSocket: {port: 81}, periodSeconds: 1, failureThreshold: 1000}
---
apiVersion: v1
kind: Pod
metadata: {name: memory}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: main
      image: lab/nettools:1
      command: [sh, -c, 'sleep 3; dd if=/dev/zero of=/dev/null bs=200M; code=$?; sleep 1; exit $code']
      resources: {limits: {memory: 24Mi}}
---
apiVersion: v1
kind: Pod
metadata: {name: config}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: main
      image: lab/nettools:1
      command: [sleep, "3600"]
      envFrom: [{configMapRef: {name: settings}}]
---
apiVersion: v1
kind: Pod
metadata: {name: mount}
spec:
  terminationGracePeriodSeconds: 0
  volumes: [{name: tls, secret: {secretName: certificate}}]
  containers:
    - name: main
      image: lab/nettools:1
      command: [sleep, "3600"]
      volumeMounts: [{name: tls, mountPath: /tls}]
---
apiVersion: v1
kind: Pod
metadata: {name: shell-less}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: main
      image: lab/nettools:1
      command: [/bin/sleep, '3600']
      env: [{name: PATH, value: /nowhere}]
