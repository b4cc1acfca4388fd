package dev.shardkit.repository;

import dev.shardkit.repository.Keyring.Unlocked;
import dev.shardkit.spi.Storage;
import dev.shardkit.support.Blocking;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import reactor.core.publisher.Mono;

/**
 * Lists, adds and removes an encrypted repository's passphrases, with one that opens it. No data is rewritten. Each call is
 * safe to interrupt, and to run beside any other.
 */
public final class Passphrases {
    private final Keyring keyring;
    private final Unlocked given;

    /** @param given whether it is the one that opened the repository */
    public record Entry(String id, Instant added, KeyCost cost, boolean given) {}

    /**
     * @param entries oldest first
     * @param damaged why each of the others cannot be used, by id
     */
    public record Found(List<Entry> entries, Map<String, String> damaged) {}

    /** @param changed false if the passphrase already opened the repository */
    public record Added(Entry entry, boolean changed) {}

    private Passphrases(Storage storage, Unlocked given) {
        this.keyring = new Keyring(storage, given.master().id());
        this.given = given;
    }

    public static Mono<Found> list(Location location) {
        return using(location, Passphrases::list);
    }

    public static Mono<Added> add(Location location, Passphrase another, KeyCost cost) {
        return using(location, opened -> opened.add(another, cost));
    }

    /** Refuses to remove the one in {@code location}, so that one which is known to work always stays. */
    public static Mono<Void> remove(Location location, String id) {
        return using(location, opened -> opened.remove(id));
    }

    private static <T> Mono<T> using(Location location, Function<Passphrases, Mono<T>> work) {
        return Repository.onStorage(location, storage -> open(storage, location).flatMap(work));
    }

    static Mono<Passphrases> open(Storage storage, Location location) {
        return new Entrance(storage, location.passphrase()).unlock().map(given -> new Passphrases(storage, given));
    }

    Mono<Found> list() {
        return keyring.slots()
                .map(slots -> new Found(slots.intact().stream().map(this::entry).toList(), slots.damaged()));
    }

    Mono<Added> add(Passphrase another, KeyCost cost) {
        return keyring.slots()
                .flatMap(slots -> Keyring.tryEach(slots, another))
                .map(known -> new Added(entry(known.slot()), false))
                .switchIfEmpty(Blocking.call(() -> given.master().wrap(another, cost))
                        .delayUntil(keyring::store)
                        .map(slot -> new Added(entry(slot), true)));
    }

    Mono<Void> remove(String typed) {
        String id = typed.strip().toLowerCase(Locale.ROOT);
        return keyring.slots().flatMap(slots -> {
            if (id.equals(given.slot().id())) {
                throw new ShardkitException(
                        slots.intact().size() == 1
                                ? id
                                        + " is the only passphrase, and without it nothing could be read. Add another first."
                                : id + " is the passphrase that you gave. Run the command with one that is to stay.");
            }
            if (slots.has(id)) {
                return keyring.remove(id, given.slot());
            }
            // What was typed is not repeated, since it may be a passphrase itself.
            ShardkitException unknown = new ShardkitException("No passphrase has that id. The ids are "
                    + Words.some(
                            Stream.concat(slots.intact().stream().map(KeySlot::id), slots.damaged().keySet().stream())
                                    .toList())
                    + ".");
            return keyring.marked(id).flatMap(interrupted -> interrupted ? keyring.tidy(id) : Mono.error(unknown));
        });
    }

    private Entry entry(KeySlot slot) {
        return new Entry(slot.id(), slot.added(), slot.derivation().cost(), slot.equals(given.slot()));
    }
}
