package dev.shardkit.repository;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.shardkit.spi.Storage;
import org.bson.BSONException;
import org.bson.BsonDocument;
import org.bson.json.JsonParseException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The few small objects that are plain text, because they are read before there is a key. */
final class JsonObjects {
    private static final int MOST_CHARACTERS = 1 << 16;

    private JsonObjects() {}

    static Mono<Void> write(Storage storage, String name, BsonDocument content) {
        return storage.write(name, Flux.defer(() -> Flux.just(UTF_8.encode(content.toJson() + "\n"))));
    }

    /** Fails with {@link Damage} unless it is one JSON object. */
    static Mono<BsonDocument> read(Storage storage, String name) {
        return storage.read(name)
                .reduce("", (text, piece) -> {
                    if (text.length() + piece.remaining() > MOST_CHARACTERS) {
                        throw new Damage("it is too long");
                    }
                    return text + UTF_8.decode(piece);
                })
                .map(JsonObjects::parse);
    }

    private static BsonDocument parse(String text) {
        try {
            // The driver's parser stops at the closing brace, and would let anything follow it.
            if (text.strip().endsWith("}")) {
                return BsonDocument.parse(text.replace("\uFEFF", ""));
            }
        } catch (JsonParseException | BSONException | IllegalArgumentException e) {
            // The parser's words would say no more.
        }
        throw new Damage("it is not a JSON object");
    }
}
