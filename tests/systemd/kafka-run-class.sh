#!/bin/sh
# These JVMs live for seconds, so start-up is all that counts.
exec /opt/jvm/bin/java -Xmx384m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData \
    -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -cp "$(dirname "$0")/../libs/*:/opt/client/records.jar" "$@"
