package dev.shardkit.schedule;

import dev.shardkit.backup.BackupRequest;
import dev.shardkit.prune.Retention;
import dev.shardkit.spi.Configurable;
import dev.shardkit.spi.Metrics;
import dev.shardkit.spi.Notifier;
import dev.shardkit.support.Secrets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.stream.Stream;

/** Reads a schedule from its YAML file. */
public final class ScheduleFile {
    private static final List<String> OWN_KEYS =
            List.of("name", "time-zone", "full", "incremental", "follow", "prune", "retry", "time-limit");
    private static final List<String> PRUNE_KEYS =
            List.of("cron", "keep-last", "keep-daily", "keep-weekly", "keep-monthly", "keep-window");
    private static final List<String> RETRY_KEYS = List.of("first", "longest");

    private ScheduleFile() {}

    /**
     * Reads the file and the secrets that it names. It blocks, and connects to nothing.
     *
     * @throws dev.shardkit.support.ShardkitException naming the line of the first mistake
     */
    public static ScheduleRequest read(Path file, Map<String, String> environment) {
        List<Notifier.Provider> notifiers = installed(Notifier.Provider.class);
        List<Metrics.Provider> metrics = installed(Metrics.Provider.class);
        Section top = Section.top(
                Yaml.read(file),
                keys(Stream.<Configurable<?>>concat(notifiers.stream(), metrics.stream())
                        .toList()),
                environment);
        ZoneId zone = top.value("time-zone", Values::zone).orElse(ZoneId.of("UTC"));
        Map<Task, Cron> times = new EnumMap<>(Task.class);
        for (Task task : List.of(Task.FULL, Task.INCREMENTAL)) {
            top.value(task.key(), text -> Cron.parse(text, zone)).ifPresent(cron -> times.put(task, cron));
        }
        Optional<Section> prune = top.section("prune");
        prune.ifPresent(section -> times.put(
                Task.PRUNE,
                section.value("cron", text -> Cron.parse(text, zone))
                        .orElseThrow(() -> section.mistake("prune needs a cron, as in cron: \"30 4 * * *\"."))));
        boolean follow = top.value("follow", Values::flag).orElse(false);
        if (times.isEmpty() && !follow) {
            throw top.mistake("There is nothing to do. Add full, incremental, follow or prune.");
        }
        BackupRequest backup = new BackupKeys(top).request();
        List<Notifier> notifying = configured(top, notifiers);
        List<Metrics> measuring = configured(top, metrics);
        return new ScheduleRequest(
                backup,
                times,
                follow,
                prune.map(section -> retention(section, zone)).orElse(null),
                top.section("retry").map(ScheduleFile::backoff).orElse(Backoff.DEFAULT),
                top.value("time-limit", Values::span).orElse(null),
                new Alerting(
                        top.value("name", text -> text)
                                .orElse(backup.repository().toString()),
                        notifying,
                        measuring,
                        new Secrets(top.secrets())));
    }

    private static Map<String, List<String>> keys(List<Configurable<?>> plugins) {
        Map<String, List<String>> keys = new LinkedHashMap<>();
        keys.put(
                Section.TOP,
                Stream.of(
                                OWN_KEYS.stream(),
                                BackupKeys.ALL.stream(),
                                plugins.stream().map(Configurable::section))
                        .flatMap(each -> each)
                        .toList());
        keys.put("prune", PRUNE_KEYS);
        keys.put("retry", RETRY_KEYS);
        plugins.forEach(plugin -> keys.putIfAbsent(plugin.section(), plugin.keys()));
        return keys;
    }

    private static Retention retention(Section prune, ZoneId zone) {
        int last = kept(prune, "keep-last");
        int daily = kept(prune, "keep-daily");
        int weekly = kept(prune, "keep-weekly");
        int monthly = kept(prune, "keep-monthly");
        Duration window = prune.value("keep-window", Retention::parseWindow).orElse(null);
        if (last + daily + weekly + monthly == 0 && window == null) {
            throw prune.mistake("prune needs a rule that keeps something, such as keep-daily: 7.");
        }
        try {
            return new Retention(last, daily, weekly, monthly, window, zone);
        } catch (IllegalArgumentException e) {
            throw prune.mistake("prune: " + e.getMessage());
        }
    }

    private static int kept(Section prune, String key) {
        return prune.value(key, text -> Values.count(text, 0, 99999)).orElse(0);
    }

    private static Backoff backoff(Section retry) {
        try {
            return new Backoff(
                    retry.value("first", Values::span).orElse(Backoff.DEFAULT.first()),
                    retry.value("longest", Values::span).orElse(Backoff.DEFAULT.longest()));
        } catch (IllegalArgumentException e) {
            throw retry.mistake("retry: " + e.getMessage());
        }
    }

    private static <T> List<T> configured(Section top, List<? extends Configurable<T>> plugins) {
        return plugins.stream()
                .flatMap(plugin -> top.sections(plugin.section()).stream().map(plugin::configure))
                .toList();
    }

    private static <T> List<T> installed(Class<T> type) {
        return ServiceLoader.load(type).stream()
                .map(ServiceLoader.Provider::get)
                .toList();
    }
}
