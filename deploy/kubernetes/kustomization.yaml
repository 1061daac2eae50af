# Create the Secret first (see docs/deploy.md), then: kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - astragal.yaml
  - ingress.yaml
  - redis.yaml
# components: [archive]
images:
  - name: astragal
    newName: registry.example.com/astragal
    newTag: 0.2.0
