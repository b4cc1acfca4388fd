package dev.shardkit.repository;

import dev.shardkit.spi.Storage;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The ids in a repository's folders. The folders are listed in the order of these fields, which is the order in which a
 * backup gives them up: a writer holds its lock from before its first object until after its manifest, and a prune keeps
 * its tombstone from before it deletes the manifest until after the contents. So data that is in none of the others
 * belongs to no job that is under way.
 *
 * @param removed backups and recordings that have a tombstone
 */
record Names(Set<String> data, Set<String> locked, Set<String> committed, Set<String> removed) {
    private static final int PARALLEL_LISTINGS = 16;

    static Mono<Names> read(Storage storage) {
        return Flux.just(Layout.DATA, Layout.LOCKS, Layout.BACKUPS, Layout.REMOVED)
                .concatMap(folder -> in(storage, folder))
                .collectList()
                .map(ids -> new Names(ids.get(0), ids.get(1), ids.get(2), ids.get(3)));
    }

    static Mono<Set<String>> in(Storage storage, String folder) {
        return storage.list(folder).filter(Layout::isId).collect(Collectors.toSet());
    }

    static Mono<Boolean> exists(Storage storage, String name) {
        return storage.size(name).hasElement().onErrorReturn(Storage.Missing.class, false);
    }

    /** The data that has no lock, no manifest and no tombstone. */
    List<String> unexplained() {
        return data.stream()
                .filter(id -> !locked.contains(id) && !committed.contains(id) && !removed.contains(id))
                .toList();
    }

    /** The backups whose manifest has gone, and not by a prune. */
    Flux<String> lost(Storage storage) {
        return Flux.fromIterable(unexplained())
                .flatMap(id -> hasContents(storage, id).filter(has -> has).map(has -> id), PARALLEL_LISTINGS);
    }

    /** Whether a backup that was listed has since been removed, or taken back by its writer. */
    static Mono<Boolean> gone(Storage storage, String id) {
        return exists(storage, Layout.manifest(id))
                .flatMap(committed -> committed
                        ? Mono.just(false)
                        : exists(storage, Layout.tombstone(id))
                                .flatMap(removed -> removed
                                        ? Mono.just(true)
                                        : hasContents(storage, id).map(has -> !has)));
    }

    private static Mono<Boolean> hasContents(Storage storage, String id) {
        return storage.list(Layout.data(id)).hasElement(Layout.CONTENTS);
    }
}
