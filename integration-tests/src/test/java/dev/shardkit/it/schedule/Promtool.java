package dev.shardkit.it.schedule;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.shardkit.it.Cli;
import dev.shardkit.it.faults.Launched;
import dev.shardkit.support.Words;
import java.nio.file.Path;

/** The promtool on PATH, or else the one in Debian's package, which is unpacked and not installed. conda-forge's has none. */
final class Promtool {
    private static final String FIND = """
            mkdir -p "$home" && cd "$home" && PATH="$PATH:$home/usr/bin" && export PATH
            command -v promtool >/dev/null || {
                { apt-get download prometheus || { apt-get update && apt-get download prometheus; }; } >&2 &&
                    dpkg-deb -x prometheus_*.deb .
            } && promtool\s""";

    private Promtool() {}

    /** @param arguments as for a shell */
    static synchronized Cli.Result run(String arguments) {
        assumeTrue(
                Launched.shell("command -v promtool || command -v apt-get").exitCode() == 0, "promtool is not on PATH");
        Path home =
                Path.of("target", "promtool-" + ProcessHandle.current().pid()).toAbsolutePath();
        return Launched.shell("home=" + Words.forShell(home) + "\n" + FIND + arguments);
    }
}
