#!/bin/sh
# Simulates a network and publishes it, once.
# Usage: DEMO_WORLD='OPTIONS OF SIMULATE' DEMO_SPEED=X feed.sh FOLDER KAFKA_URL
set -eu
folder=$1 to=$2

if [ -e "$folder/published" ]; then
    echo "The demo feed has been published already." >&2
    exit
fi
# Unquoted, since it holds several options.
lurewatch simulate $DEMO_WORLD --out "$folder/events.jsonl"
lurewatch publish "$folder/events.jsonl" --to "$to" --speed "$DEMO_SPEED"
touch "$folder/published"
