# One server that syncs every write. To use a managed Redis, leave this file out and change REDIS_URL.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: astragal-redis
spec:
  serviceName: astragal-redis
  replicas: 1
  selector:
    matchLabels: { app: astragal-redis }
  template:
    metadata:
      labels: { app: astragal-redis }
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: redis
          image: valkey/valkey:9
          command: [valkey-server]
          args:
            [--dir, /data, --appendonly, "yes", --appendfsync, always, --requirepass, $(REDISCLI_AUTH)]
          env:
            # The name from which valkey-cli takes its password.
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: { name: astragal, key: redis-password }
          ports:
            - { name: redis, containerPort: 6379 }
          readinessProbe:
            exec:
              command: [sh, -c, "valkey-cli ping | grep -q PONG"]
            periodSeconds: 3
            timeoutSeconds: 3
          resources:
            requests: { cpu: 250m, memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: games, mountPath: /data }
  volumeClaimTemplates:
    - metadata:
        name: games
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 5Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: astragal-redis
spec:
  selector: { app: astragal-redis }
  ports:
    - { name: redis, port: 6379, targetPort: redis }
