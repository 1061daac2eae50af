web: exec astragal serve --host 0.0.0.0 --require-redis --trusted-proxy "${ASTRAGAL_TRUSTED_PROXY:-1}"
