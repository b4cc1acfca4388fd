package dev.shardkit.benchmark;

import static dev.shardkit.benchmark.ReshardContest.NATIVE;
import static dev.shardkit.benchmark.ReshardContest.RESHARD;
import static java.util.stream.Collectors.joining;

import dev.shardkit.benchmark.OrderWriter.Pace;
import dev.shardkit.routing.ShardKey;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Resharding runs as Markdown. */
record ReshardReport(DataSet data, ShardKey key, List<ReshardRun> runs) {

    String besideNative() {
        double speed = of(NATIVE).median(ReshardRun::wallSeconds) / of(RESHARD).median(ReshardRun::wallSeconds);
        return table(Pace.STEADY) + targets(new Target("speed, to `" + NATIVE + "`", speed, true, 2.5, Target.RATIO));
    }

    String cutovers() {
        String worst = ", in the worst of " + runs.size() + " cut-overs";
        String each = values(ReshardRun::longestRefusal)
                .mapToObj(seconds -> String.format(Locale.ROOT, "%.2f", seconds))
                .collect(joining(", "));
        return table(Pace.STEADY) + "Seconds for which a writer was refused, in each cut-over: " + each + ".\n\n"
                + targets(
                        new Target("writes refused" + worst, most(ReshardRun::longestRefusal), false, 1, "%.2f s"),
                        new Target(
                                "writes refused or stalled" + worst,
                                most(ReshardRun::longestWrite),
                                false,
                                1,
                                "%.2f s"));
    }

    String underHeavyWrites(Pace pace) {
        return table(pace) + targets();
    }

    private String table(Pace pace) {
        return String.format(
                        Locale.ROOT,
                        "Resharding %,.0f MB in %,d orders to `%s`, with %,d writes/s offered, %d to a call."
                                + " Medians, but for the last four columns, which are the worst of any run.%n%n",
                        data.megabytes() * DataSet.ORDERS.share(),
                        data.documents(),
                        key,
                        pace.perSecond(),
                        pace.batch())
                + "| command | runs | wall s | range | client CPU s | cluster CPU s | writes/s | longest write s | longest refusal s | resident MB | lost writes |\n"
                + "| --- | --: | --: | --: | --: | --: | --: | --: | --: | --: | --: |\n"
                + runs.stream()
                        .map(ReshardRun::command)
                        .distinct()
                        .map(command -> of(command).row(command))
                        .collect(joining())
                + "\n";
    }

    private String row(String command) {
        return String.format(
                Locale.ROOT,
                "| `%s` | %d | %.1f | %.1f-%.1f | %.1f | %.1f | %.0f | %.2f | %.2f | %.0f | %.0f |%n",
                command,
                runs.size(),
                median(ReshardRun::wallSeconds),
                values(ReshardRun::wallSeconds).min().orElseThrow(),
                most(ReshardRun::wallSeconds),
                median(run -> run.cost().clientCpuSeconds()),
                median(run -> run.cost().clusterCpuSeconds()),
                median(ReshardRun::writesPerSecond),
                most(ReshardRun::longestWrite),
                most(ReshardRun::longestRefusal),
                most(ReshardRun::residentBytes) / Report.MB,
                most(ReshardRun::lost));
    }

    private String targets(Target... own) {
        ReshardReport ours = where(command -> !command.equals(NATIVE));
        return Target.table(Stream.concat(
                Stream.of(own),
                Stream.of(
                        Target.memory("resident memory, job and watchdog", ours.most(ReshardRun::residentBytes)),
                        new Target("acknowledged writes lost", ours.most(ReshardRun::lost), false, 0, "%.0f"))));
    }

    private ReshardReport of(String command) {
        return where(command::equals);
    }

    private ReshardReport where(Predicate<String> command) {
        return new ReshardReport(
                data,
                key,
                runs.stream().filter(run -> command.test(run.command())).toList());
    }

    private DoubleStream values(ToDoubleFunction<ReshardRun> figure) {
        return runs.stream().mapToDouble(figure);
    }

    private double median(ToDoubleFunction<ReshardRun> figure) {
        return Results.median(values(figure));
    }

    private double most(ToDoubleFunction<ReshardRun> figure) {
        return values(figure).max().orElse(Double.NaN);
    }
}
