package dev.shardkit.benchmark;

/** One resharding: what it cost, and what the application that wrote meanwhile saw. */
record ReshardRun(String command, Measurement cost, OrderWriter.Outcome writes) {
    double wallSeconds() {
        return cost.wallSeconds();
    }

    double writesPerSecond() {
        return writes.perSecond();
    }

    double longestWrite() {
        return writes.longestWriteSeconds();
    }

    double longestRefusal() {
        return writes.longestRefusalSeconds();
    }

    double residentBytes() {
        return (double) cost.residentBytes();
    }

    double lost() {
        return (double) writes.lost();
    }
}
