# mvn package -DskipTests && docker build -f deploy/Dockerfile -t shardkit:0.1.0 cli/target
FROM eclipse-temurin:17-jre
ADD shardkit-*.tar.gz /opt/
RUN ln -s /opt/shardkit-*/bin/shardkit /usr/local/bin/shardkit
# The only place that it writes to, besides the repository.
ENV SHARDKIT_CACHE=/tmp/shardkit
USER 65532:65532
ENTRYPOINT ["shardkit"]
