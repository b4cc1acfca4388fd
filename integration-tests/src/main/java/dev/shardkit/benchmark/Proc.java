package dev.shardkit.benchmark;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Figures from Linux's /proc that Java has no API for. */
final class Proc {
    private static final double TICKS_PER_SECOND = 100;

    /** Where cutime is, followed by cstime, among the fields of a stat file that come after the command's name. */
    private static final int CUTIME = 13;

    private Proc() {}

    /** User and system time of all the children of this JVM that have ended, with their descendants. */
    static double endedChildrenCpuSeconds() throws IOException {
        String stat = Files.readString(Path.of("/proc/self/stat"), ISO_8859_1);
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        return (Long.parseLong(fields[CUTIME]) + Long.parseLong(fields[CUTIME + 1])) / TICKS_PER_SECOND;
    }

    /** The kernel's own high-water mark, or 0 if the process has ended. */
    static long peakResidentBytes(long pid) {
        try {
            return field(Path.of("/proc/" + pid + "/status"), "VmHWM")
                    .map(kibibytes -> Long.parseLong(kibibytes.replace(" kB", "")) * 1024)
                    .orElse(0L);
        } catch (IOException ended) {
            return 0;
        }
    }

    static String processorName() throws IOException {
        return field(Path.of("/proc/cpuinfo"), "model name").orElse(System.getProperty("os.arch"));
    }

    private static Optional<String> field(Path file, String name) throws IOException {
        return Files.readAllLines(file, ISO_8859_1).stream()
                .filter(line -> line.startsWith(name))
                .findFirst()
                .map(line -> line.substring(line.indexOf(':') + 1).strip());
    }
}
