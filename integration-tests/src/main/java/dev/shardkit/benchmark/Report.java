package dev.shardkit.benchmark;

import dev.shardkit.sandbox.SandboxSpec;
import java.io.IOException;
import java.util.DoubleSummaryStatistics;
import java.util.Locale;

/** The measurements as Markdown. */
final class Report {
    static final double MB = 1e6;

    private Report() {}

    static String heading(SandboxSpec cluster, Programs programs) throws IOException {
        return String.format(
                Locale.ROOT,
                "MongoDB %s, %d shards with %.0f GB of cache each. Client and servers share %d cores (%s). Java %s, %s.%n",
                cluster.version(),
                cluster.shards(),
                cluster.cacheGb(),
                Runtime.getRuntime().availableProcessors(),
                Proc.processorName(),
                Runtime.version().feature(),
                String.join(", ", programs.versions()));
    }

    static String measurements(DataSet data, Results results) {
        return String.format(Locale.ROOT, "%,d MB in %,d documents. ", data.megabytes(), data.documents())
                + measurements(results);
    }

    static String measurements(Results results) {
        var table = new StringBuilder("Medians, but for memory, which is the highest of any run.\n\n");
        table.append("| command | runs | wall s | range | client CPU s | cluster CPU s | resident MB | output MB |\n");
        table.append("| --- | --: | --: | --: | --: | --: | --: | --: |\n");
        results.commands().forEach(command -> table.append(row(command, results)));
        return table.toString();
    }

    private static String row(String command, Results results) {
        DoubleSummaryStatistics wall =
                results.values(command, Measurement::wallSeconds).summaryStatistics();
        double clusterCpu = results.median(command, Measurement::clusterCpuSeconds);
        double output = results.median(command, Measurement::outputBytes);
        return String.format(
                Locale.ROOT,
                "| `%s` | %d | %.2f | %.2f-%.2f | %.1f | %s | %.0f | %s |%n",
                command.replace("|", "\\|"),
                wall.getCount(),
                results.median(command, Measurement::wallSeconds),
                wall.getMin(),
                wall.getMax(),
                results.median(command, Measurement::clientCpuSeconds),
                Double.isNaN(clusterCpu) ? "" : String.format(Locale.ROOT, "%.1f", clusterCpu),
                results.values(command, Measurement::residentBytes).max().orElseThrow() / MB,
                output == 0 ? "" : String.format(Locale.ROOT, "%.2f", output / MB));
    }
}
