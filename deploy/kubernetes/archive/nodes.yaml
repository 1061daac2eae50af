apiVersion: apps/v1
kind: Deployment
metadata:
  name: astragal
spec:
  template:
    spec:
      containers:
        - name: astragal
          env:
            - name: DATABASE_PASSWORD
              valueFrom:
                secretKeyRef: { name: astragal-archive, key: password }
            - name: ASTRAGAL_DATABASE_URL
              value: postgresql://astragal:$(DATABASE_PASSWORD)@astragal-postgres/astragal
