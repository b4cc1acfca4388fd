package dev.shardkit.schedule;

import dev.shardkit.spi.Metrics;
import dev.shardkit.spi.Notifier;
import dev.shardkit.support.Secrets;
import java.util.List;

/**
 * Who hears how a schedule is doing.
 *
 * @param name what alerts call the schedule
 * @param secrets what to blank out of notices and alerts, should an error ever repeat one
 */
public record Alerting(String name, List<Notifier> notifiers, List<Metrics> metrics, Secrets secrets) {
    public static Alerting named(String name) {
        return new Alerting(name, List.of(), List.of(), Secrets.NONE);
    }

    public Alerting withNotifiers(Notifier... notifiers) {
        return new Alerting(name, List.of(notifiers), metrics, secrets);
    }

    public Alerting withMetrics(Metrics... metrics) {
        return new Alerting(name, notifiers, List.of(metrics), secrets);
    }
}
