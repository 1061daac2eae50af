apiVersion: apps/v1
kind: Deployment
metadata:
  name: astragal
spec:
  replicas: 2
  selector:
    matchLabels: { app: astragal }
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels: { app: astragal }
    spec:
      # With links on, the Service below would set ASTRAGAL_PORT=tcp://... in every pod.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 20
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: astragal }
      containers:
        - name: astragal
          image: astragal
          ports:
            - { name: http, containerPort: 8000 }
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: { name: astragal, key: redis-password }
            - name: REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@astragal-redis:6379
            - name: ASTRAGAL_SECRET
              valueFrom:
                secretKeyRef: { name: astragal, key: secret }
            - name: ASTRAGAL_METRICS_TOKEN
              valueFrom:
                secretKeyRef: { name: astragal, key: metrics-token }
            # The entries that proxies add to X-Forwarded-For: 1 for most ingresses, 2 for Google's.
            - name: ASTRAGAL_TRUSTED_PROXY
              value: "1"
            - name: ASTRAGAL_LOG_FORMAT
              value: json
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 1
            failureThreshold: 60
          # Liveness leaves Redis out of it: restarting nodes would not bring Redis back.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 3
            timeoutSeconds: 3
          lifecycle:
            # The ingress needs a moment to learn that this pod is leaving.
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: astragal
spec:
  selector: { app: astragal }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: astragal
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: astragal }
