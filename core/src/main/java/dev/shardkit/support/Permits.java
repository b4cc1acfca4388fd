package dev.shardkit.support;

import java.util.ArrayDeque;
import java.util.Queue;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** A semaphore that waits without holding a thread, first come first served. */
public final class Permits {
    private final Queue<Ticket> waiting = new ArrayDeque<>();
    private final int total;
    private int free;

    private static final class Ticket {
        final Sinks.Empty<Void> turn = Sinks.empty();
        final int weight;
        boolean held;

        Ticket(int weight) {
            this.weight = weight;
        }
    }

    public Permits(int total) {
        this.total = total;
        this.free = total;
    }

    public <T> Mono<T> with(Mono<T> work) {
        return with(1, work);
    }

    /** Runs {@code work} under {@code weight} permits, or under all of them if there are not that many. */
    public <T> Mono<T> with(int weight, Mono<T> work) {
        return with(weight, work.flux()).singleOrEmpty();
    }

    /** Holds one permit for as long as the stream runs. */
    public <T> Flux<T> with(Flux<T> work) {
        return with(1, work);
    }

    private <T> Flux<T> with(int weight, Flux<T> work) {
        // A thread hop keeps the stack flat when a long queue of quick tasks is released.
        return Flux.using(
                () -> enqueue(new Ticket(Math.min(weight, total))),
                ticket -> ticket.turn.asMono().publishOn(Schedulers.parallel()).thenMany(work),
                this::leave);
    }

    private synchronized Ticket enqueue(Ticket ticket) {
        waiting.add(ticket);
        admit();
        return ticket;
    }

    private synchronized void leave(Ticket ticket) {
        if (ticket.held) {
            free += ticket.weight;
        } else {
            waiting.remove(ticket);
        }
        admit();
    }

    private void admit() {
        for (Ticket next = waiting.peek(); next != null && next.weight <= free; next = waiting.peek()) {
            waiting.remove();
            free -= next.weight;
            next.held = true;
            next.turn.tryEmitEmpty();
        }
    }
}
