package dev.shardkit.it.schedule;

import static dev.shardkit.it.faults.Setup.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.shardkit.it.Cli;
import dev.shardkit.it.cases.Db;
import dev.shardkit.it.cases.Scratch;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.it.faults.Launched;
import dev.shardkit.support.Words;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class ScheduleIT {
    private static final Path ROOT = Path.of(System.getProperty("shardkit.root"));
    private static final Path RULES = ROOT.resolve("deploy/prometheus/alerts.yaml");

    @RegisterExtension
    final Scratch scratch = new Scratch();

    @TempDir
    Path folder;

    private final List<String> alerts = new CopyOnWriteArrayList<>();
    private HttpServer chat;
    private int port;

    @BeforeEach
    void startChat() throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        chat = HttpServer.create(new InetSocketAddress(loopback, 0), 0);
        chat.createContext("/TOKEN", exchange -> {
            try (exchange) {
                BsonDocument alert =
                        BsonDocument.parse(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
                alerts.add(alert.getString("event").getValue() + " "
                        + alert.getString("task").getValue());
                exchange.sendResponseHeaders(204, -1);
            }
        });
        chat.start();
        Files.writeString(
                folder.resolve("hook"), "http://127.0.0.1:" + chat.getAddress().getPort() + "/TOKEN\r\n");
        try (ServerSocket free = new ServerSocket(0, 0, loopback)) {
            port = free.getLocalPort();
        }
    }

    @AfterEach
    void stopChat() {
        chat.stop(0);
    }

    @Test
    void failsRecoversStopsAndMakesUpWhatItMissed() throws IOException {
        Db db = scratch.database(Clusters.replicaSet());
        Instant later = Instant.now().plusSeconds(7200);
        double firstFull;
        // The selection matches nothing yet.
        try (Launched first = launch(db, later)) {
            first.await(() -> alerts.contains("failure full"));
            db.insert("orders", 100, id -> "{_id: " + id + "}");
            first.await(() -> alerts.contains("recovery full"));
            firstFull = metric("task_last_success_timestamp_seconds{task=\"full\"}");
            db.insert("orders", "{_id: 'recorded'}");
            stop(first).said("matches nothing", "Finished the full backup");
        }
        assertThat(alerts)
                .filteredOn(alert -> !alert.endsWith("follow"))
                .containsExactly("failure full", "recovery full");
        db.insert("orders", "{_id: 'while it was down'}");

        Instant missed = Instant.now().plusSeconds(1);
        eventually().until(() -> Instant.now().isAfter(missed));
        try (Launched second = launch(db, missed)) {
            second.await(() -> !scrape().isEmpty());
            assertThat(metric("task_last_success_timestamp_seconds{task=\"full\"}"))
                    .isEqualTo(firstFull);
            assertThat(metric("task_failures_total{task=\"full\"}")).isPositive();
            assertThat(metric("restorable_point_timestamp_seconds")).isGreaterThan(firstFull - 60);
            second.await(() -> metric("task_last_success_timestamp_seconds{task=\"prune\"}") > 0);
            assertThat(metric("task_last_size_bytes{task=\"incremental\"}")).isPositive();

            Path scraped = Files.writeString(folder.resolve("metrics"), scrape());
            assertThat(Files.readString(scraped)).contains(metricsInRules()).doesNotContain("TOKEN");
            Promtool.run("check metrics < " + Words.forShell(scraped)).succeeded();
            stop(second);
        }

        Path repo = folder.resolve("repo");
        BsonDocument list =
                Cli.run("list", "--repo", repo, "--json").succeeded().json();
        assertThat(list.getArray("backups").stream()
                        .map(backup -> backup.asDocument().getString("kind").getValue()))
                .containsExactly("full", "incremental");
        assertThat(list.getArray("ranges")).hasSize(1);
        assertThat(list.getArray("gaps")).isEmpty();
        Cli.run("verify", "--repo", repo, "--against", db.cluster().uri()).succeeded();
    }

    @Test
    void theManualsExampleIsValidAndItsAlertsCanBeTried() throws IOException {
        String example = Pattern.compile("(?s)```yaml\n(.*?)```")
                .matcher(Files.readString(ROOT.resolve("docs/schedule.md")))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        Path file = Files.writeString(folder.resolve("shardkit.yaml"), example.replace("slack", "json"));
        Map<String, String> environment = Map.of(
                "SHARDKIT_URI",
                "mongodb://backup:TOKEN@127.0.0.1:1",
                "SHARDKIT_WEBHOOK_URL",
                Files.readString(folder.resolve("hook")));
        Cli.Result text = Cli.runWith(environment, "schedule", "--config", file, "--check")
                .succeeded();
        assertThat(text.out())
                .contains("is valid", "http://127.0.0.1:9747/metrics")
                .doesNotContain("TOKEN");
        Cli.Result json = Cli.runWith(environment, "schedule", "--config", file, "--check", "--json")
                .succeeded();
        assertThat(json.json().getDocument("tasks").getDocument("full").getArray("next"))
                .hasSize(3);
        assertThat(json.out()).doesNotContain("TOKEN");
        assertThat(alerts).isEmpty();

        Cli.runWith(environment, "schedule", "--config", file, "--test-alerts").succeeded();
        assertThat(alerts).containsExactly("test test");
        chat.stop(0);
        Cli.runWith(environment, "schedule", "--config", file, "--test-alerts").failed("cannot be reached");
    }

    @Test
    void promtoolPassesTheRulesAndTheirTests() {
        Promtool.run("check rules " + Words.forShell(RULES)).succeeded();
        Promtool.run("test rules " + Words.forShell(RULES.resolveSibling("alerts.test.yaml")))
                .succeeded();
    }

    /** A zone that is some seconds off UTC puts a whole minute at any second, so that the test need not wait for one. */
    private Launched launch(Db db, Instant due) throws IOException {
        ZonedDateTime local = due.atZone(ZoneOffset.ofTotalSeconds(-Math.floorMod(due.getEpochSecond(), 60)));
        String cron = local.getMinute() + " " + local.getHour() + " * * *";
        Path file = Files.writeString(folder.resolve("shardkit.yaml"), """
                uri: %s
                repo: repo
                include: %s
                time-zone: %s
                full: 0 0 29 2 *
                incremental: %s
                follow: true
                prune: {cron: "%s", keep-last: 1, keep-window: 1h}
                retry: {first: 1s, longest: 1s}
                prometheus: {listen: %d}
                webhook: {format: json, url-file: hook}
                """.formatted(
                        db.cluster().uri(), db.name(), local.getZone(), cron, cron, port));
        return Launched.shardkit(List.of("schedule", "--config", file));
    }

    private static Cli.Result stop(Launched scheduler) {
        scheduler.signal("TERM");
        Cli.Result result = scheduler.result().succeeded().said();
        assertThat(result.err()).doesNotContain("TOKEN");
        return result;
    }

    private static List<String> metricsInRules() throws IOException {
        return Pattern.compile("shardkit_\\w+")
                .matcher(Files.readString(RULES))
                .results()
                .map(MatchResult::group)
                .toList();
    }

    /** Empty while nothing listens. */
    private String scrape() {
        try (InputStream in =
                URI.create("http://127.0.0.1:" + port + "/metrics").toURL().openStream()) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            return "";
        }
    }

    private double metric(String series) {
        return scrape().lines()
                .filter(line -> line.startsWith("shardkit_" + series + " "))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.indexOf(' '))))
                .findFirst()
                .orElse(Double.NaN);
    }
}
