#!/bin/sh
# Creates or updates the connectors, each from the JSON file of its name.
set -eu
cd "$(dirname "$0")"
for name in shop-source shop-sink-a shop-sink-b; do
  curl --silent --show-error --fail-with-body --retry 10 --retry-delay 3 --retry-all-errors \
    -X PUT -H 'Content-Type: application/json' --data "@$name.json" \
    "http://connect:8083/connectors/$name/config"
  echo
done
