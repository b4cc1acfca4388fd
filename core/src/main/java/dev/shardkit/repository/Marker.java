package dev.shardkit.repository;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.shardkit.bson.Documents;
import dev.shardkit.spi.Storage;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.regex.Pattern;
import org.bson.BSONException;
import org.bson.BsonDocument;
import org.bson.json.JsonParseException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The one plain-text object, which says that a store is a repository and how to read the rest. */
final class Marker {
    private static final String TEXT = "{\"format\": 1, \"encryption\": \"none\"}\n";

    /** What file systems and file managers put in a folder that people think of as empty. */
    private static final Pattern CLUTTER =
            Pattern.compile("\\..*|lost\\+found|@eaDir|#recycle|Thumbs\\.db|desktop\\.ini");

    private Marker() {}

    /** @param create whether to make a repository of an empty store */
    static Mono<Void> check(Storage storage, boolean create) {
        return storage.list("")
                .filter(name -> !CLUTTER.matcher(name).matches())
                .sort()
                .collectList()
                .flatMap(names -> {
                    if (names.contains(Layout.MARKER)) {
                        return read(storage);
                    }
                    if (names.isEmpty() && create) {
                        return storage.write(Layout.MARKER, Flux.just(UTF_8.encode(TEXT)));
                    }
                    if (names.contains(Layout.BACKUPS) && names.contains(Layout.DATA)) {
                        throw new ShardkitException(storage.locate(Layout.MARKER)
                                + " is missing. Put it back from a copy, or as docs/repository-format.md shows.");
                    }
                    throw new ShardkitException(storage.locate("") + " is not a shardkit repository: "
                            + (names.isEmpty() ? "it is empty or does not exist" : "it holds " + Words.some(names))
                            + (create ? ". Name a new or empty folder." : ". Check --repo."));
                });
    }

    /** The driver's parser stops at the closing brace, and would let anything follow it. */
    private static BsonDocument parse(String text) {
        if (!text.strip().endsWith("}")) {
            throw new JsonParseException("it does not end with a brace");
        }
        return BsonDocument.parse(text);
    }

    private static Mono<Void> read(Storage storage) {
        return storage.read(Layout.MARKER)
                .take(16)
                .reduce("", (text, piece) -> text + UTF_8.decode(piece))
                .map(Marker::parse)
                .doOnNext(marker -> {
                    if (marker.getNumber("format").intValue() != 1
                            || !Documents.text(marker, "encryption").equals("none")) {
                        throw new ShardkitException(storage.locate(Layout.MARKER) + " says " + marker.toJson()
                                + ", and this shardkit reads only " + TEXT.strip() + ". Use a later release.");
                    }
                })
                .onErrorMap(
                        e -> e instanceof JsonParseException || e instanceof BSONException,
                        e -> new ShardkitException(
                                storage.locate(Layout.MARKER)
                                        + " is damaged. Put it back from a copy, or as docs/repository-format.md shows.",
                                e))
                .then();
    }
}
