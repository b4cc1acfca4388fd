package dev.shardkit.it.cluster;

import dev.shardkit.sandbox.SandboxSpec;
import java.util.HashMap;
import java.util.Map;

/**
 * Where tests get their clusters. The shared ones start on first use and serve all test classes of a JVM, so a test keeps to
 * databases of its own, and turns off the fail points that it turned on. A server that cannot be had fails the test.
 */
public final class Clusters {
    /** The tag of tests that also run on the second server version. */
    public static final String MAIN_PATH = "main-path";

    /** The tag of tests that also run on the second server version, but only under the Maven profile {@code long}. */
    public static final String SIDE_PATH = "side-path";

    /** The tag of slow or repeated runs, which only the Maven profile {@code long} includes. */
    public static final String LONG = "long";

    /** Fail points work, and a chunk can move back at once to the shard that it has just left. */
    private static final Map<String, String> TEST_PARAMETERS =
            Map.of("enableTestCommands", "1", "orphanCleanupDelaySecs", "0", "rangeDeleterBatchDelayMS", "0");

    private static final Map<SandboxSpec, TestCluster> SHARED = new HashMap<>();

    private Clusters() {}

    public static TestCluster threeShards() {
        return shared(SandboxSpec.sharded(3));
    }

    public static TestCluster twoShards() {
        return shared(SandboxSpec.sharded(2));
    }

    /** Of one member. A test that needs secondaries starts its own. */
    public static TestCluster replicaSet() {
        return shared(SandboxSpec.replicaSet());
    }

    public static TestCluster standalone() {
        return shared(SandboxSpec.standalone());
    }

    /**
     * A cluster for the caller alone, who closes it. It is always a sandbox, so it offers auth, TLS and process control.
     * It has the version under test and the test parameters, except where the spec sets its own.
     */
    public static SandboxCluster startPrivate(SandboxSpec spec) {
        return SandboxCluster.start(forTests(spec));
    }

    /** The server version under test. */
    public static String version() {
        return System.getProperty("mongodb.version", SandboxSpec.DEFAULT_VERSION);
    }

    private static synchronized TestCluster shared(SandboxSpec spec) {
        return SHARED.computeIfAbsent(
                forTests(spec),
                full -> new SharedCluster(useDocker() ? ContainerCluster.start(full) : SandboxCluster.start(full)));
    }

    private static boolean useDocker() {
        String launcher = System.getProperty("mongodb.launcher", "auto");
        return switch (launcher) {
            case "auto" -> DockerEngine.answers();
            case "docker" -> true;
            case "sandbox" -> false;
            default ->
                throw new IllegalArgumentException("mongodb.launcher is auto, sandbox or docker, not " + launcher);
        };
    }

    private static SandboxSpec forTests(SandboxSpec spec) {
        SandboxSpec full = spec.version() == null ? spec.withVersion(version()) : spec;
        for (var parameter : TEST_PARAMETERS.entrySet()) {
            full = full.withParameter(
                    parameter.getKey(), spec.parameters().getOrDefault(parameter.getKey(), parameter.getValue()));
        }
        return full.withRouterParameter(
                "enableTestCommands", spec.routerParameters().getOrDefault("enableTestCommands", "1"));
    }
}
