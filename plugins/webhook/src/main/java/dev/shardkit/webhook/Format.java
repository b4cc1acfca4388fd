package dev.shardkit.webhook;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.spi.Notifier.Alert;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;

/**
 * What each tool takes. An alert can hold names that an application's users chose, so each format keeps all of it from
 * becoming a mention, a link or other markup.
 */
enum Format {
    SLACK,
    MATTERMOST,
    DISCORD,
    TEAMS,
    GOOGLE_CHAT,
    JSON;

    /** Discord takes 2,000 characters, the fewest of all. */
    private static final int LONGEST = 1900;

    private static final int DISCORD_SUPPRESS_EMBEDS = 4;

    static Format parse(String text) {
        return Stream.of(values())
                .filter(format -> format.name().replace("_", "").equalsIgnoreCase(text.replaceAll("[-_ ]", "")))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("it is none of " + choices() + "."));
    }

    static String choices() {
        return Stream.of(values()).map(Format::toString).collect(Collectors.joining(", "));
    }

    BsonDocument payload(Alert alert) {
        String text = shorten(alert.title() + " (" + alert.time() + ")\n" + alert.detail())
                .replaceAll("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Zl}\\p{Zp}&&[^\\n]]", "\uFFFD");
        return switch (this) {
            case SLACK ->
                doc(
                        "text", text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"),
                        "mrkdwn", false,
                        "unfurl_links", false,
                        "unfurl_media", false);
            // Google Chat refuses a field that it does not know.
            case MATTERMOST, GOOGLE_CHAT -> doc("text", codeBlock(text));
            case DISCORD ->
                doc(
                        "content", codeBlock(text),
                        "allowed_mentions", doc("parse", List.of()),
                        "flags", DISCORD_SUPPRESS_EMBEDS);
            case TEAMS -> card(text);
            case JSON ->
                doc(
                        "event", alert.event().name().toLowerCase(Locale.ROOT),
                        "schedule", alert.schedule(),
                        "task", alert.task(),
                        "time", alert.time().toString(),
                        "title", alert.title(),
                        "detail", alert.detail());
        };
    }

    /** No tool has an escape for a backtick there, and a mention in angle brackets may be read even in a block. */
    private static String codeBlock(String text) {
        return "```\n" + text.replace('`', '\'').replace('<', '\u2039').replace('>', '\u203a') + "\n```";
    }

    /** A TextRun, unlike a TextBlock, has no Markdown. Both expand a date in double braces. */
    private static BsonDocument card(String text) {
        List<BsonDocument> lines = text.replaceAll("\\{(?=\\{)", "{ ")
                .lines()
                .filter(line -> !line.isBlank())
                .map(line -> doc("type", "RichTextBlock", "inlines", List.of(doc("type", "TextRun", "text", line))))
                .limit(40)
                .toList();
        return doc(
                "type",
                "message",
                "attachments",
                List.of(doc(
                        "contentType",
                        "application/vnd.microsoft.card.adaptive",
                        "content",
                        doc("type", "AdaptiveCard", "version", "1.2", "body", lines))));
    }

    private static String shorten(String text) {
        return text.length() <= LONGEST ? text : text.substring(0, LONGEST) + "...";
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
