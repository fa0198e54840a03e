#!/bin/sh
# Makes the secrets that the stack needs, so that none has a default.
# Usage: setup.sh STATE PROMETHEUS_SECRET_FILE GRAFANA_PASSWORD_FILE
set -eu
state=$1 secret=$2 password=$3

# Their readers run as other users. Each file is in a volume that only its reader mounts.
umask 022

# Prometheus reads the file at each scrape, so a new secret at each start keeps it in step with any state.
lurewatch user remove prometheus --state "$state" 2>/dev/null || true
lurewatch user add prometheus --role viewer --state "$state" >"$secret.new"
mv "$secret.new" "$secret"

# Grafana takes its password only once.
if [ ! -s "$password" ]; then
    python -c 'import secrets; print(secrets.token_urlsafe(24))' >"$password"
fi
