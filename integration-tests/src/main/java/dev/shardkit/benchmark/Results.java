package dev.shardkit.benchmark;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;

/** The runs of each command, in the order that the commands first ran. */
final class Results {
    private final Map<String, List<Measurement>> runs = new LinkedHashMap<>();

    void add(String command, Measurement run) {
        runs.computeIfAbsent(command, first -> new ArrayList<>()).add(run);
        Benchmark.PROGRESS.notice(String.format(
                Locale.ROOT,
                "%7.2f s %5.1f s CPU %4.0f MB  %s",
                run.wallSeconds(),
                run.clientCpuSeconds(),
                run.residentBytes() / Report.MB,
                command));
    }

    List<String> commands() {
        return List.copyOf(runs.keySet());
    }

    DoubleStream values(String command, ToDoubleFunction<Measurement> figure) {
        return runs.getOrDefault(command, List.of()).stream().mapToDouble(figure);
    }

    /** NaN for a command that did not run, and so is every ratio made from it. */
    double median(String command, ToDoubleFunction<Measurement> figure) {
        return median(values(command, figure));
    }

    double ratio(String above, String below, ToDoubleFunction<Measurement> figure) {
        return median(above, figure) / median(below, figure);
    }

    /** The highest of any of shardkit's runs. */
    double mostResidentBytes() {
        return commands().stream()
                .filter(command -> command.startsWith("shardkit"))
                .flatMapToDouble(command -> values(command, Measurement::residentBytes))
                .max()
                .orElse(Double.NaN);
    }

    static double median(DoubleStream values) {
        double[] sorted = values.sorted().toArray();
        return sorted.length == 0 ? Double.NaN : (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
