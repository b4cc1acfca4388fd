package dev.shardkit.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.bson.json.JsonParseException;

/** What one run of a server has printed. Runs share a file, so this one begins at {@code offset}. */
record ServerLog(Path file, long offset) {
    private static final int LONGEST_CAUSE = 600;

    static ServerLog fromEndOf(Path file) throws IOException {
        return new ServerLog(file, Files.exists(file) ? Files.size(file) : 0);
    }

    boolean saysListening() throws IOException {
        return text().contains("\"msg\":\"Waiting for connections\"");
    }

    boolean saysPortTaken() throws IOException {
        return text().contains("Address already in use");
    }

    /**
     * The first error, since later ones follow from it. Else the first plain line, which is how bad options and missing
     * libraries are told. Else the last line.
     */
    String cause() throws IOException {
        List<String> lines = text().lines().filter(line -> !line.isBlank()).toList();
        String cause = lines.stream()
                .filter(line -> line.contains("\"s\":\"F\"") || line.contains("\"s\":\"E\""))
                .findFirst()
                .or(() -> lines.stream().filter(line -> !line.startsWith("{")).findFirst())
                .or(() -> lines.isEmpty() ? Optional.empty() : Optional.of(lines.get(lines.size() - 1)))
                .map(ServerLog::readable)
                .orElse("it printed nothing");
        return cause.substring(0, Math.min(cause.length(), LONGEST_CAUSE));
    }

    private static String readable(String line) {
        if (!line.startsWith("{\"t\":")) {
            return line;
        }
        try {
            BsonDocument entry = BsonDocument.parse(line);
            String message = entry.getString("msg").getValue();
            return entry.containsKey("attr") ? message + " " + entry.get("attr") : message;
        } catch (JsonParseException cutShort) {
            return line;
        }
    }

    private String text() throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            in.skipNBytes(offset);
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
