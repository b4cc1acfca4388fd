package dev.shardkit.benchmark;

import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Runs commands joined by pipes, as a shell would, and measures them together. */
final class Pipeline {
    /** The kernel keeps each peak, so only growth in the last interval is missed. Reading often would slow what is timed. */
    private static final int SAMPLE_MS = 100;

    /** Listing processes costs far more than reading one's memory, and the cores are shared with what is timed. */
    static final int SELDOM = 20;

    /** For a command whose child may live for only a second or two. */
    static final int OFTEN = 4;

    /** {@code residentBytes} is the sum of each process's peak. */
    record Cost(double wallSeconds, double cpuSeconds, long residentBytes) {}

    private Pipeline() {}

    /**
     * No other child of this JVM may end meanwhile, or its CPU time is counted too.
     *
     * @param samplesPerListing how often to look for the commands' children: {@link #SELDOM} or {@link #OFTEN}
     */
    static Cost run(List<List<String>> commands, Path log, int samplesPerListing)
            throws IOException, InterruptedException {
        Files.deleteIfExists(log);
        Redirect toLog = Redirect.appendTo(log.toFile());
        List<ProcessBuilder> stages = commands.stream()
                .map(command -> new ProcessBuilder(command).redirectError(toLog))
                .toList();
        stages.get(stages.size() - 1).redirectOutput(toLog);

        double cpuBefore = Proc.endedChildrenCpuSeconds();
        long start = System.nanoTime();
        List<Process> processes = ProcessBuilder.startPipeline(stages);
        processes.get(0).getOutputStream().close();
        long residentBytes = awaitSamplingMemory(processes, samplesPerListing);
        var cost =
                new Cost((System.nanoTime() - start) / 1e9, Proc.endedChildrenCpuSeconds() - cpuBefore, residentBytes);

        if (processes.stream().anyMatch(process -> process.exitValue() != 0)) {
            throw new ShardkitException(commands + " failed:\n" + Files.readString(log));
        }
        return cost;
    }

    private static long awaitSamplingMemory(List<Process> processes, int samplesPerListing)
            throws InterruptedException {
        Map<Long, Long> peaks = new HashMap<>();
        processes.forEach(process -> peaks.put(process.pid(), 0L));
        int samples = 0;
        for (Process process : processes) {
            do {
                if (++samples % samplesPerListing == 0) {
                    processes.stream()
                            .flatMap(Process::descendants)
                            .forEach(child -> peaks.putIfAbsent(child.pid(), 0L));
                }
                peaks.replaceAll((pid, peak) -> Math.max(peak, Proc.peakResidentBytes(pid)));
            } while (!process.waitFor(SAMPLE_MS, TimeUnit.MILLISECONDS));
        }
        return peaks.values().stream().mapToLong(Long::longValue).sum();
    }
}
