package dev.shardkit.benchmark;

/** One run of a command. {@code outputBytes} is 0 for a command that writes no files. */
record Measurement(
        double wallSeconds, double clientCpuSeconds, double clusterCpuSeconds, long residentBytes, long outputBytes) {
    Measurement withOutput(long bytes) {
        return new Measurement(wallSeconds, clientCpuSeconds, clusterCpuSeconds, residentBytes, bytes);
    }
}
