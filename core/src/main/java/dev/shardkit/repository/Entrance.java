package dev.shardkit.repository;

import dev.shardkit.repository.Keyring.Unlocked;
import dev.shardkit.spi.Storage;
import dev.shardkit.support.Blocking;
import dev.shardkit.support.ShardkitException;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The way from a store to a repository's objects: finds or makes the marker, and unlocks what is encrypted. */
final class Entrance {
    private final Storage storage;
    private final @Nullable Passphrase passphrase;

    /**
     * @param objects the store as the rest of the code is to see it
     * @param made whether the store was empty at first
     */
    record Entered(Storage objects, boolean made) {}

    Entrance(Storage storage, @Nullable Passphrase passphrase) {
        this.storage = storage;
        this.passphrase = passphrase;
    }

    Mono<Storage> open() {
        return find(false).flatMap(this::enter);
    }

    /** Does what is slow and only reads. It gives the rest, which makes the repository if the store is empty. */
    Mono<Mono<Entered>> prepare(KeyCost cost) {
        return find(true)
                .flatMap(this::enter)
                .map(objects -> Mono.just(new Entered(objects, false)))
                .switchIfEmpty(making(cost).map(make -> make.map(objects -> new Entered(objects, true))));
    }

    /** Fails unless the repository is encrypted, and the passphrase opens it. */
    Mono<Unlocked> unlock() {
        return Marker.find(storage, false).flatMap(this::unlock);
    }

    private Mono<Marker> find(boolean create) {
        return Marker.find(storage, create).doFirst(() -> {
            if (passphrase != null) {
                WarmUp.start();
            }
        });
    }

    private Mono<Mono<Storage>> making(KeyCost cost) {
        Passphrase given = passphrase;
        if (given == null) {
            return Mono.just(new Claims(storage).agree(Marker.PLAIN).flatMap(this::enter));
        }
        return Blocking.call(() -> {
            MasterKey master = MasterKey.random();
            return make(master, master.wrap(given, cost));
        });
    }

    /** After a failure the slot stays, since another process may have taken up its claim. */
    private Mono<Storage> make(MasterKey master, KeySlot slot) {
        Marker own = new Marker(master.id());
        return new Keyring(storage, master.id())
                .store(slot)
                .then(new Claims(storage).agree(own))
                .flatMap(agreed -> agreed.equals(own)
                        ? Mono.just(sealed(master))
                        : storage.delete(Layout.key(slot.id())).then(enter(agreed)));
    }

    private Mono<Storage> enter(Marker marker) {
        return marker.key() == null && passphrase == null
                ? Mono.just(storage)
                : unlock(marker).map(unlocked -> sealed(unlocked.master()));
    }

    private Mono<Unlocked> unlock(Marker marker) {
        if (marker.key() == null) {
            return Mono.error(new ShardkitException(storage.locate("") + " is not encrypted, "
                    + (passphrase == null
                            ? "so it has no passphrases."
                            : "and a passphrase was given. If it was made with one, its " + Layout.MARKER
                                    + " has been replaced. Otherwise leave the passphrase out (unset SHARDKIT_PASSPHRASE).")
                    + " Encryption can be chosen only for a new repository."));
        }
        if (passphrase == null) {
            return Mono.error(
                    new ShardkitException(
                            storage.locate("")
                                    + " is encrypted, and no passphrase was given. Set SHARDKIT_PASSPHRASE, or use --passphrase-file."));
        }
        return new Keyring(storage, marker.key()).unlock(passphrase);
    }

    private Storage sealed(MasterKey master) {
        return new EncryptedStorage(storage, master.sealer());
    }
}
