# Adds the jar to a Flink image. Run this where the overlay was unpacked:
#
#   docker build -f pool/Dockerfile --build-arg FLINK_IMAGE=flink:2.2.0 -t flink-pool:2.2.0 .
ARG FLINK_IMAGE=flink:2.2.0
FROM ${FLINK_IMAGE}
COPY lib/flink-k8s-pool.jar /opt/flink/lib/
