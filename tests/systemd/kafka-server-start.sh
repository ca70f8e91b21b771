#!/bin/sh
# Starts real Kafka as its own script of this name does. Maven has only the jars.
echo "$*" >>/var/log/kafka/starts
exec "$(dirname "$0")/kafka-run-class.sh" kafka.Kafka "$@"
