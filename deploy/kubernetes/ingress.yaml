# The controller must pass websockets and let them idle: see "Another proxy" in docs/deploy.md.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: astragal
spec:
  tls:
    - hosts: [play.example.com]
      secretName: astragal-tls
  rules:
    - host: play.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: astragal
                port: { name: http }
