package dev.shardkit.team;

import java.time.Duration;

/**
 * A lead and its workers, which run one job on several machines. They meet in the repository, and never talk to each other.
 *
 * @param name the same for all of them, and new for each job
 * @param patience how long one waits for another that gives no sign of life. The lead then does that worker's part itself, and a worker fails
 */
public record Team(String name, int workers, Duration patience) {
    public static final int MOST_WORKERS = 256;
    public static final int PATIENCE_SECONDS = 600;

    static final Duration BEAT = Duration.ofSeconds(2);
    static final Duration GLANCE = Duration.ofMillis(400);

    public Team {
        if (name.isBlank()) {
            throw new IllegalArgumentException("A team needs a name.");
        }
        if (workers < 1 || workers > MOST_WORKERS) {
            throw new IllegalArgumentException(
                    "A team has from 1 to " + MOST_WORKERS + " workers, not " + workers + ".");
        }
        if (patience.compareTo(BEAT.multipliedBy(2)) <= 0) {
            throw new IllegalArgumentException("A team's patience must be more than " + 2 * BEAT.toSeconds() + " s.");
        }
    }

    public static Team of(String name, int workers) {
        return new Team(name, workers, Duration.ofSeconds(PATIENCE_SECONDS));
    }

    public Team withPatience(Duration patience) {
        return new Team(name, workers, patience);
    }

    /** The part, from 1, that an item falls to. */
    public int partOf(long item) {
        return 1 + (int) (item % workers);
    }

    public void requirePart(int part) {
        if (part < 1 || part > workers) {
            throw new IllegalArgumentException(
                    "The workers' parts are numbered from 1 to " + workers + ", not " + part + ".");
        }
    }
}
