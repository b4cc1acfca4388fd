package dev.shardkit.prometheus;

import dev.shardkit.spi.Metrics;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import io.prometheus.metrics.exporter.httpserver.HTTPServer;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.function.Supplier;

/** Serves {@code /metrics}. */
record Endpoint(String host, int port) implements Metrics {
    @Override
    public AutoCloseable publish(Supplier<List<Family>> figures) {
        PrometheusRegistry registry = new PrometheusRegistry();
        MultiCollector collector = () -> new MetricSnapshots(
                figures.get().stream().map(Endpoint::snapshot).toList());
        registry.register(collector);
        try {
            return HTTPServer.builder()
                    .inetAddress(InetAddress.getByName(host))
                    .port(port)
                    .registry(registry)
                    .buildAndStart();
        } catch (IOException e) {
            throw new ShardkitException(
                    "Cannot serve metrics on " + host + ":" + port + ": " + Words.reason(e)
                            + ". Set another address under prometheus, with listen.",
                    e);
        }
    }

    private static MetricSnapshot snapshot(Family family) {
        if (family.counter()) {
            CounterSnapshot.Builder counter = CounterSnapshot.builder()
                    .name(family.name().replaceFirst("_total$", ""))
                    .help(family.help());
            family.samples()
                    .forEach(sample -> counter.dataPoint(CounterDataPointSnapshot.builder()
                            .labels(labels(sample))
                            .value(sample.value())
                            .build()));
            return counter.build();
        }
        GaugeSnapshot.Builder gauge =
                GaugeSnapshot.builder().name(family.name()).help(family.help());
        family.samples()
                .forEach(sample -> gauge.dataPoint(GaugeDataPointSnapshot.builder()
                        .labels(labels(sample))
                        .value(sample.value())
                        .build()));
        return gauge.build();
    }

    private static Labels labels(Sample sample) {
        Labels.Builder labels = Labels.builder();
        sample.labels().forEach(labels::label);
        return labels.build();
    }

    @Override
    public String toString() {
        return "metrics at http://" + host + ":" + port + "/metrics";
    }
}
