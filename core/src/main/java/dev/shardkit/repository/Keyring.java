package dev.shardkit.repository;

import dev.shardkit.spi.Storage;
import dev.shardkit.support.Blocking;
import dev.shardkit.support.ShardkitException;
import dev.shardkit.support.Words;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The slots of one master key. None is ever changed, so adding one cannot harm another. */
final class Keyring {
    private static final String REMOVING = ".removing-";

    private final Storage storage;
    private final String key;

    /**
     * @param intact oldest first
     * @param damaged why each of the others cannot be used, by id
     */
    record Slots(List<KeySlot> intact, Map<String, String> damaged) {
        boolean has(String id) {
            return damaged.containsKey(id)
                    || intact.stream().anyMatch(slot -> slot.id().equals(id));
        }
    }

    /** A master key, and the slot that it is in. */
    record Unlocked(MasterKey master, KeySlot slot) {}

    /** @param key the master key's id */
    Keyring(Storage storage, String key) {
        this.storage = storage;
        this.key = key;
    }

    /** Leaves out those of other keys, which a process leaves that loses the making of the repository and is killed. */
    Mono<Slots> slots() {
        return Mono.defer(() -> {
            Map<String, String> damaged = new TreeMap<>();
            return storage.list(Layout.KEYS)
                    .filter(name -> KeySlot.ID.matcher(name).matches())
                    .concatMap(id -> read(id).onErrorComplete(Storage.Missing.class)
                            .onErrorResume(Damage.class, damage -> {
                                damaged.put(
                                        id,
                                        storage.locate(Layout.key(id)) + " is damaged: " + Words.message(damage) + ".");
                                return Mono.empty();
                            }))
                    .filter(slot -> slot.key().equals(key))
                    .collectSortedList(Comparator.comparing(KeySlot::added).thenComparing(KeySlot::id))
                    .map(intact -> new Slots(intact, damaged));
        });
    }

    Mono<Unlocked> unlock(Passphrase passphrase) {
        return slots().flatMap(slots -> tryEach(slots, passphrase).switchIfEmpty(Mono.error(() -> refusal(slots))));
    }

    /** Nothing if the passphrase opens none. */
    static Mono<Unlocked> tryEach(Slots slots, Passphrase passphrase) {
        return Blocking.call(() -> {
                    for (KeySlot slot : slots.intact()) {
                        var master = MasterKey.unwrap(slot, passphrase);
                        if (master.isPresent()) {
                            return Optional.of(new Unlocked(master.get(), slot));
                        }
                    }
                    return Optional.<Unlocked>empty();
                })
                .flatMap(Mono::justOrEmpty);
    }

    /** Reads it back, since all the data may come to depend on it. */
    Mono<Void> store(KeySlot slot) {
        String name = Layout.key(slot.id());
        return JsonObjects.write(storage, name, slot.toJson())
                .then(read(slot.id()))
                .onErrorMap(
                        Damage.class,
                        damage -> new ShardkitException(
                                storage.locate(name)
                                        + " does not read back as it was written. Check the store, then run the command again."))
                .then();
    }

    /**
     * Removes a slot only while another is sure to stay. It marks the one to go, and then looks whether the one to stay is
     * marked or gone. So of removals that each count on a slot that another removes, at least one sees that and gives up.
     *
     * @param staying a slot that has just been opened
     */
    Mono<Void> remove(String id, KeySlot staying) {
        String mark = Layout.key(id) + REMOVING + Words.randomHex(8);
        Mono<Void> requireStaying = names(name -> name.startsWith(staying.id() + REMOVING))
                .hasElements()
                // In this order, because a slot's marks go only after it has.
                .flatMap(marked -> marked ? Mono.empty() : read(staying.id()))
                .onErrorComplete(e -> e instanceof Storage.Missing || e instanceof Damage)
                .switchIfEmpty(Mono.error(() -> new ShardkitException("Passphrase " + id
                        + " was not removed: the one that you gave, " + staying.id()
                        + ", is being removed itself, or its removal was interrupted. Run the command with another"
                        + " passphrase that is to stay, adding one first if need be.")))
                .then();
        return storage.write(mark, Flux.empty())
                // Another has removed the same slot, and its marks, just now.
                .onErrorComplete(Storage.Missing.class)
                .then(requireStaying)
                .onErrorResume(error -> storage.delete(mark).onErrorComplete().then(Mono.error(error)))
                .then(storage.delete(Layout.key(id)))
                .then(tidy(id));
    }

    /** Whether a removal of this slot has begun and not ended. */
    Mono<Boolean> marked(String id) {
        return names(name -> name.startsWith(id + REMOVING)).hasElements();
    }

    /**
     * Deletes the marks of a slot that is gone. The remains of killed additions go too, as one may hold the master key
     * under the passphrase that was removed.
     */
    Mono<Void> tidy(String id) {
        return names(name -> name.startsWith(id + REMOVING) || (name.startsWith(".") && !name.contains(REMOVING)))
                .concatMap(name -> storage.delete(Layout.key(name)))
                .then();
    }

    private Flux<String> names(Predicate<String> wanted) {
        return storage.list(Layout.KEYS).filter(wanted);
    }

    private Mono<KeySlot> read(String id) {
        return JsonObjects.read(storage, Layout.key(id)).map(stored -> KeySlot.of(id, stored));
    }

    private ShardkitException refusal(Slots slots) {
        List<String> sentences = new ArrayList<>();
        sentences.add(
                slots.intact().isEmpty()
                        ? "No passphrase can open " + storage.locate("") + ": " + storage.locate(Layout.KEYS)
                                + " holds no usable copy of the key " + key + " that " + Layout.MARKER + " names."
                        : (slots.damaged().isEmpty() ? "Wrong passphrase: it" : "The passphrase") + " does not open "
                                + storage.locate("") + ".");
        sentences.addAll(slots.damaged().values());
        if (slots.intact().isEmpty() || !slots.damaged().isEmpty()) {
            sentences.add("Put the files in " + Layout.KEYS + " back from a copy"
                    + (slots.intact().isEmpty() ? "." : ", or give another passphrase."));
        }
        return new ShardkitException(String.join(" ", sentences));
    }
}
