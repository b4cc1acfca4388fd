package dev.shardkit.it.sandbox;

import dev.shardkit.sandbox.Sandbox;
import dev.shardkit.sandbox.SandboxSpec;
import dev.shardkit.support.JobListener;
import java.io.IOException;
import java.nio.file.Path;

/** A program that starts a sandbox, says so, and ends at the end of its input without having closed it. */
final class SandboxOwner {
    private SandboxOwner() {}

    public static void main(String[] args) throws IOException {
        var spec = SandboxSpec.replicaSet().withDirectory(Path.of(args[0])).withVersion(args[1]);
        Sandbox.start(spec, JobListener.SILENT).block();
        System.out.println("ready");
        System.in.readAllBytes();
    }
}
