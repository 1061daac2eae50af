# The controller must pass websockets, and let them idle for longer than the 20 s between pings.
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
