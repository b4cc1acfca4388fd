package dev.shardkit.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.shardkit.schedule.ScheduleFile;
import dev.shardkit.spi.Notifier;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class WebhookTest {
    /** As a collection could be named. */
    private static final String NAME =
            "``` @everyone <!channel> <users/all> [a](b) *c* & {{{DATE(x)}} \"Größe\" \\ \u202e";

    private final List<BsonDocument> posts = new CopyOnWriteArrayList<>();
    private volatile int status = 200;
    private HttpServer server;

    @TempDir
    Path folder;

    @BeforeEach
    void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/hooks/TOKEN", exchange -> {
            try (exchange) {
                boolean json = exchange.getRequestMethod().equals("POST")
                        && exchange.getRequestHeaders().getFirst("Content-Type").startsWith("application/json");
                posts.add(
                        BsonDocument.parse(new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
                exchange.getResponseHeaders().add("Location", "/hooks/TOKEN/elsewhere");
                exchange.sendResponseHeaders(json ? status : 415, -1);
            }
        });
        server.start();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    private List<Notifier> notifiers(String section, String url) throws IOException {
        Path file = Files.writeString(
                folder.resolve("s.yaml"), "uri: mongodb://db\nrepo: r\nfollow: true\nwebhook: " + section);
        return ScheduleFile.read(file, Map.of("SHARDKIT_WEBHOOK_URL", url))
                .alerting()
                .notifiers();
    }

    private BsonDocument send(Object format, String detail) throws IOException {
        notifiers(
                        "{format: " + format + "}",
                        "http://127.0.0.1:" + server.getAddress().getPort() + "/hooks/TOKEN?key=TOKEN")
                .get(0)
                .send(new Notifier.Alert(Notifier.Event.FAILURE, "shop", "full", Instant.EPOCH, "it failed", detail))
                .block();
        return posts.get(posts.size() - 1);
    }

    @Test
    void slackGetsEscapedTextWithoutMarkup() throws IOException {
        BsonDocument post = send("Slack", NAME);
        assertThat(post.getBoolean("mrkdwn").getValue()).isFalse();
        assertThat(post.getString("text").getValue())
                .contains("it failed", "&lt;!channel&gt;", " &amp; ", "\"Größe\" \\ \uFFFD")
                .doesNotContain("<");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mattermost", "google-chat"})
    void theseGetOneFieldWithABlockThatCannotBeLeft(String format) throws IOException {
        BsonDocument post = send(format, NAME);
        assertThat(post).containsOnlyKeys("text");
        assertThat(post.getString("text").getValue()).matches("```\n[^`<>]*@everyone[^`<>]*\n```");
    }

    @Test
    void discordGetsNoMentionsAndAtMostItsLimit() throws IOException {
        status = 204;
        BsonDocument post = send("discord", NAME + "\uD83D\uDE00".repeat(3000));
        assertThat(post.getDocument("allowed_mentions").getArray("parse")).isEmpty();
        assertThat(post.getString("content").getValue())
                .hasSizeLessThanOrEqualTo(2000)
                .matches("```\n[^`]*\n```");
    }

    @Test
    void teamsGetsACardOfPlainRuns() throws IOException {
        status = 202;
        BsonDocument post = send("teams", NAME);
        BsonDocument attachment = post.getArray("attachments").get(0).asDocument();
        assertThat(post.getString("type").getValue()).isEqualTo("message");
        assertThat(attachment.getString("contentType").getValue()).isEqualTo("application/vnd.microsoft.card.adaptive");
        assertThat(attachment.getDocument("content").getArray("body"))
                .hasSize(2)
                .allSatisfy(block -> {
                    BsonDocument run =
                            block.asDocument().getArray("inlines").get(0).asDocument();
                    assertThat(run.getString("type").getValue()).isEqualTo("TextRun");
                    assertThat(run.getString("text").getValue()).doesNotContain("{{");
                });
    }

    @Test
    void jsonIsExact() throws IOException {
        BsonDocument post = send("json", NAME);
        assertThat(post).containsOnlyKeys("event", "schedule", "task", "time", "title", "detail");
        assertThat(post.getString("detail").getValue()).isEqualTo(NAME);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "JSON")
    void noMessageComesNearATeamsLimit(Format format) throws IOException {
        assertThat(send(format, "<\n".repeat(5000)).toJson()).hasSizeLessThan(20_000);
    }

    @ParameterizedTest
    @ValueSource(ints = {307, 400, 404, 429, 500})
    void aRefusalIsAnErrorWithoutTheUrl(int refusal) {
        status = refusal;
        assertThatThrownBy(() -> send("slack", "x"))
                .isInstanceOf(ShardkitException.class)
                .hasMessageContaining("status " + refusal)
                .hasMessageNotContaining("TOKEN");
        assertThat(posts).hasSize(1);
    }

    @Test
    void soIsAServerThatHasGone() {
        server.stop(0);
        assertThatThrownBy(() -> send("slack", "x"))
                .hasMessageContaining("cannot be reached")
                .hasNoCause();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "chat.example/TOKEN",
                "https://chat.example/TOKEN x",
                "'https://chat.example/TOKEN'",
                "ftp://chat.example/TOKEN",
                "https://me:TOKEN@chat.example/",
                "https://chat.example:99999/TOKEN"
            })
    void aBadUrlIsRefusedAndNotRepeated(String url) {
        assertThatThrownBy(() -> notifiers("{format: slack}", url))
                .hasMessageContaining("line 4: SHARDKIT_WEBHOOK_URL")
                .hasMessageNotContaining("TOKEN");
    }

    @Test
    void theSectionCanBeAListAndCannotHoldTheUrl() throws IOException {
        String url = "https://chat.example/TOKEN";
        assertThat(notifiers("[{format: slack}, {format: teams}]", url)).hasToString("[slack webhook, teams webhook]");
        for (String section : List.of(
                url,
                "\n  url: " + url,
                "\n  format: " + url,
                "\n  " + url + ": x",
                "\n  format: slack\n  url-file: " + url)) {
            assertThatThrownBy(() -> notifiers(section, url))
                    .hasMessageContaining("line ")
                    .hasMessageNotContaining("TOKEN");
        }
    }
}
