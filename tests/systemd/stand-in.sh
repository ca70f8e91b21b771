#!/bin/sh
# Takes the place of kafka-server-start.sh where only the unit matters. With DEAF set, it ignores SIGTERM.
[ -z "${DEAF:-}" ] || trap '' TERM
if [ "$1" = -daemon ]; then
    sleep infinity &
else
    exec sleep infinity
fi
