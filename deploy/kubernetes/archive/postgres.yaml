apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: astragal-postgres
spec:
  serviceName: astragal-postgres
  replicas: 1
  selector:
    matchLabels: { app: astragal-postgres }
  template:
    metadata:
      labels: { app: astragal-postgres }
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: postgres
          image: postgres:17
          env:
            - { name: POSTGRES_USER, value: astragal }
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: { name: astragal-archive, key: password }
            # A folder within the volume, whose root may hold lost+found.
            - { name: PGDATA, value: /var/lib/postgresql/data/archive }
          ports:
            - { name: postgres, containerPort: 5432 }
          readinessProbe:
            exec:
              command: [pg_isready, --host, 127.0.0.1, --username, astragal]
            periodSeconds: 3
            timeoutSeconds: 3
          resources:
            requests: { cpu: 100m, memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: archive, mountPath: /var/lib/postgresql/data }
            - { name: socket, mountPath: /var/run/postgresql }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: socket, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata:
        name: archive
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: astragal-postgres
spec:
  selector: { app: astragal-postgres }
  ports:
    - { name: postgres, port: 5432, targetPort: postgres }
