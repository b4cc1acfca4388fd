package dev.shardkit.repository;

import dev.shardkit.spi.Storage;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Lets any number of processes that make one repository at once agree on its marker, in a store that cannot write an
 * object only if it is absent. Nobody waits for another, so one that stalls or dies holds nobody up.
 *
 * <p>Each writes a claim, a round and a marker, and then lists the claims. If it sees a higher one it takes that up;
 * otherwise it goes on to the next round. A marker is agreed once its claim has no rival in its round or the one before.
 * Any later rival was written after that listing began, so its writer sees this claim and takes it up.
 */
final class Claims {
    private static final String PLAIN = "none";
    private static final Pattern NAME = Pattern.compile("claim-([1-9]\\d{0,5})-(" + PLAIN + "|" + Marker.KEY + ")");
    private static final Comparator<Claim> RANK =
            Comparator.comparingInt(Claim::round).thenComparing(Claim::key);

    private final Storage storage;

    private record Claim(int round, String key) {
        String name() {
            return "claim-" + round + "-" + key;
        }

        Marker marker() {
            return key.equals(PLAIN) ? Marker.PLAIN : new Marker(key);
        }
    }

    Claims(Storage storage) {
        this.storage = storage;
    }

    static boolean isClaim(String name) {
        return NAME.matcher(name).matches();
    }

    /**
     * Gives the repository's marker, once it is stored.
     *
     * @param proposal its key must be stored in a slot by now, since another process may complete the making
     */
    Mono<Marker> agree(Marker proposal) {
        return press(new Claim(1, Objects.requireNonNullElse(proposal.key(), PLAIN)))
                .delayUntil(agreed -> list().concatMap(claim -> storage.delete(claim.name())));
    }

    private Mono<Marker> press(Claim own) {
        return storage.write(own.name(), Flux.empty())
                // Another has stored the marker, and cleared the claims away, just now.
                .onErrorResume(
                        Storage.Missing.class,
                        missing -> Marker.ifPresent(storage)
                                .switchIfEmpty(Mono.error(missing))
                                .then())
                .then(list().collectList())
                // Claims go only after the marker has come, so if there is none yet, the listing has missed none.
                .flatMap(seen -> Marker.ifPresent(storage).switchIfEmpty(Mono.defer(() -> next(own, seen))));
    }

    private Mono<Marker> next(Claim own, List<Claim> seen) {
        Claim highest = Stream.concat(seen.stream(), Stream.of(own)).max(RANK).orElseThrow();
        if (!highest.equals(own)) {
            return press(highest);
        }
        boolean contested = own.round() == 1
                || seen.stream()
                        .anyMatch(claim ->
                                claim.round() >= own.round() - 1 && !claim.key().equals(own.key()));
        return contested
                ? press(new Claim(own.round() + 1, own.key()))
                : own.marker().write(storage).thenReturn(own.marker());
    }

    private Flux<Claim> list() {
        return storage.list("")
                .map(NAME::matcher)
                .filter(Matcher::matches)
                .map(name -> new Claim(Integer.parseInt(name.group(1)), name.group(2)));
    }
}
