package dev.shardkit.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.concurrent.TimeUnit;

/**
 * Halves a command's start-up from its third run on. The launcher has the JVM list the classes that the second one
 * loads; if it succeeds, they are archived here for the launcher to use. A child process writes the archive, so that
 * no failure there can touch the outcome of the job.
 */
final class StartupArchive {
    private static final long LIMIT_SECONDS = 30;

    private StartupArchive() {}

    static void saveIfAsked() {
        String archive = System.getProperty("shardkit.archive");
        if (archive == null) {
            return;
        }
        Path partial = Path.of(archive + "." + ProcessHandle.current().pid());
        try {
            Process dump = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-Xshare:dump",
                            "-XX:+UseSerialGC",
                            "-Xmx256m",
                            "-XX:SharedClassListFile=" + archive + ".classes",
                            "-XX:SharedArchiveFile=" + partial,
                            "-cp",
                            System.getProperty("java.class.path"))
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
            if (!dump.waitFor(LIMIT_SECONDS, TimeUnit.SECONDS) || dump.exitValue() != 0) {
                dump.destroyForcibly().waitFor();
                // An empty archive tells the launcher not to try again.
                Files.deleteIfExists(partial);
                Files.createFile(partial);
            }
            Files.move(partial, Path.of(archive), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            // The next run starts as slowly as this one did, and tries again.
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
