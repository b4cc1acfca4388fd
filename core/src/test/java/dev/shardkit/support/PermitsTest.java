package dev.shardkit.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class PermitsTest {
    @Test
    void neverHandsOutMoreThanItHas() {
        Permits permits = new Permits(5);
        Random random = new Random(1);
        AtomicInteger held = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();

        long done = Flux.range(0, 2000)
                .map(i -> 1 + random.nextInt(4))
                .flatMap(weight -> permits.with(
                        weight,
                        Mono.fromCallable(() -> most.accumulateAndGet(held.addAndGet(weight), Math::max))
                                .publishOn(Schedulers.parallel())
                                .doOnNext(seen -> held.addAndGet(-weight))))
                .count()
                .block(Duration.ofSeconds(30));

        assertThat(done).isEqualTo(2000);
        assertThat(most.get()).isBetween(4, 5);
    }

    @Test
    void cancelledFailedAndOversizedWorkGivesItsPermitsBack() {
        Permits permits = new Permits(2);
        AtomicBoolean started = new AtomicBoolean();
        Disposable holder = permits.with(99, Mono.never().doOnSubscribe(s -> started.set(true)))
                .subscribe();
        await().untilTrue(started);
        permits.with(Mono.never()).subscribe().dispose();
        holder.dispose();
        permits.with(Mono.error(new IllegalStateException())).onErrorComplete().block(Duration.ofSeconds(30));

        assertThat(permits.with(2, Mono.just("free")).block(Duration.ofSeconds(30)))
                .isEqualTo("free");
    }
}
