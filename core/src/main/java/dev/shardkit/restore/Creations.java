package dev.shardkit.restore;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import reactor.core.publisher.Mono;

/**
 * Steps that bring a collection into being. A server goes on with a command whose client has stopped listening, so a
 * clean-up that did not wait for these would miss what they make.
 */
final class Creations {
    private final Set<Mono<?>> running = ConcurrentHashMap.newKeySet();

    /** Once begun, the step runs to its end, whether or not its subscriber stays. */
    <T> Mono<T> track(Mono<T> step) {
        return Mono.defer(() -> {
            Mono<T> shared = step.cache();
            running.add(shared);
            return shared.doOnTerminate(() -> running.remove(shared));
        });
    }

    /** Completes when every step that was begun has ended, in whatever way. */
    Mono<Void> ended() {
        return Mono.defer(
                () -> Mono.when(running.stream().map(Mono::onErrorComplete).toList()));
    }
}
