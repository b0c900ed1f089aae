#!/bin/sh
# Runs Chromium, after writing its process id and arguments beside the link that this is run by.
printf '%s\n' "$$" "$@" >"$(dirname "$0")/started"
exec "${CHROME:-chromium}" "$@"
