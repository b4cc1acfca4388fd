package dev.shardkit.repository;

import static dev.shardkit.bson.Documents.doc;

import dev.shardkit.bson.Documents;
import dev.shardkit.spi.Storage;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.List;
import java.util.regex.Pattern;
import org.bson.BSONException;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * The object which says that a store is a repository, and how to read the rest. Its content never changes.
 *
 * @param key the master key's id; null if the repository is not encrypted
 */
record Marker(@Nullable String key) {
    static final Marker PLAIN = new Marker(null);
    static final Pattern KEY = Pattern.compile("[0-9a-f]{" + MasterKey.ID_DIGITS + "}");

    private static final int FORMAT = 1;
    private static final String NONE = "none";
    private static final String CIPHER = "aes256-gcm-hkdf-64k";
    private static final String REPAIR = " Put it back from a copy, or as docs/repository-format.md shows.";

    /** What file systems and file managers put in a folder that people think of as empty. */
    private static final Pattern CLUTTER =
            Pattern.compile("\\..*|lost\\+found|@eaDir|#recycle|Thumbs\\.db|desktop\\.ini");

    /** @param create whether to give nothing for an empty store, instead of failing */
    static Mono<Marker> find(Storage storage, boolean create) {
        return storage.list("")
                .filter(name -> !CLUTTER.matcher(name).matches())
                .sort()
                .collectList()
                .flatMap(names -> names.contains(Layout.MARKER)
                        ? read(storage)
                        : foreign(storage, names)
                                .filter(others -> !others.isEmpty() || !create)
                                // It may have been made, and used, while the listing went on.
                                .flatMap(others -> ifPresent(storage)
                                        .switchIfEmpty(Mono.error(() -> absent(storage, others, create)))));
    }

    static Mono<Marker> ifPresent(Storage storage) {
        return read(storage).onErrorComplete(Storage.Missing.class);
    }

    Mono<Void> write(Storage storage) {
        return JsonObjects.write(
                storage, Layout.MARKER, doc("format", FORMAT, "encryption", key == null ? NONE : CIPHER, "key", key));
    }

    /** All but what those who are making a repository here, or died doing so, have written. */
    private static Mono<List<String>> foreign(Storage storage, List<String> names) {
        Mono<Boolean> onlySlots = !names.contains(Layout.KEYS)
                ? Mono.just(true)
                : storage.list(Layout.KEYS)
                        .all(name -> KeySlot.ID.matcher(name).matches()
                                || CLUTTER.matcher(name).matches());
        return onlySlots.map(ours -> names.stream()
                .filter(name -> !Claims.isClaim(name) && !(ours && name.equals(Layout.KEYS)))
                .toList());
    }

    private static ShardkitException absent(Storage storage, List<String> names, boolean create) {
        if ((names.contains(Layout.BACKUPS) && names.contains(Layout.DATA)) || names.contains(Layout.CHANGES)) {
            return new ShardkitException(storage.locate(Layout.MARKER) + " is missing." + REPAIR);
        }
        return new ShardkitException(storage.locate("") + " is not a shardkit repository: "
                + (names.isEmpty() ? "it is empty or does not exist" : "it holds " + Words.some(names))
                + (create ? ". Name a new or empty folder." : ". Check --repo."));
    }

    private static Mono<Marker> read(Storage storage) {
        String where = storage.locate(Layout.MARKER);
        return JsonObjects.read(storage, Layout.MARKER)
                .map(stored -> of(stored, where))
                .onErrorMap(
                        e -> e instanceof Damage || e instanceof BSONException,
                        e -> new ShardkitException(where + " is damaged." + REPAIR, e));
    }

    private static Marker of(BsonDocument stored, String where) {
        if (stored.getNumber("format").intValue() != FORMAT
                || !List.of(NONE, CIPHER).contains(Documents.text(stored, "encryption"))) {
            throw new ShardkitException(where + " says " + stored.toJson() + ", and this shardkit reads only format "
                    + FORMAT + " with the encryption " + NONE + " or " + CIPHER + ". Use a later release.");
        }
        if (Documents.text(stored, "encryption").equals(NONE)) {
            return PLAIN;
        }
        if (!KEY.matcher(Documents.text(stored, "key")).matches()) {
            throw new Damage("its key is not an id");
        }
        return new Marker(Documents.text(stored, "key"));
    }
}
