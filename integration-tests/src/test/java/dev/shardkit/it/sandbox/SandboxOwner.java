package dev.shardkit.it.sandbox;

import dev.shardkit.sandbox.Sandbox;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.support.JobListener;
import java.io.IOException;
import java.nio.file.Path;

/** A program that starts a sandbox, says so, and ends at the end of its input without having closed it. */
final class SandboxOwner {
    private SandboxOwner() {}

    /** With auth even mongos names the folder in its arguments, for the key file, and tests can find it by that. */
    static SandboxSpec spec(Path parent, String version) {
        return SandboxSpec.sharded(1)
                .withAuth("root", "secret")
                .withDirectory(parent)
                .withVersion(version);
    }

    public static void main(String[] args) throws IOException {
        Sandbox.start(spec(Path.of(args[0]), args[1]), JobListener.SILENT).block();
        System.out.println("ready");
        System.in.readAllBytes();
    }
}
