package dev.shardkit.reshard;

import dev.shardkit.catalog.Namespace;
import dev.shardkit.cluster.Cluster;
import dev.shardkit.cluster.Connection;
import dev.shardkit.support.JobListener;
import dev.shardkit.support.Stop;
import java.util.function.BiFunction;
import reactor.core.publisher.Mono;

/**
 * Changes a live collection's shard key, and loses no acknowledged write. The job's state is in the cluster, so each of
 * these can be called from any process. Each first ends a cut-over that a dead process has left half done.
 */
public final class Reshard {
    private Reshard() {}

    /**
     * Completes once the collection has the key. If it fails or is cancelled, the collection takes writes and the job
     * stays, for another call to go on with.
     */
    public static Mono<ReshardResult> start(ReshardRequest request, JobListener listener) {
        return Stop.job(
                listener,
                stop -> Cluster.using(
                        request.connection(),
                        cluster -> new Starter(cluster, request, new Tracker(listener), stop).start()));
    }

    public static Mono<ReshardStatus> status(Connection connection, Namespace name, JobListener listener) {
        return control(connection, name, listener, (controls, stop) -> controls.status());
    }

    /** Holds back copying, comparing and the cut-over. Double-writing goes on. */
    public static Mono<ReshardStatus> pause(Connection connection, Namespace name, JobListener listener) {
        return control(connection, name, listener, (controls, stop) -> controls.pause(true));
    }

    public static Mono<ReshardStatus> resume(Connection connection, Namespace name, JobListener listener) {
        return control(connection, name, listener, (controls, stop) -> controls.pause(false));
    }

    /**
     * Lets a job go on to its end, and completes then. If no process is running the job, this one does.
     *
     * @param fence AUTO for the one that the job was started with
     * @param recheck whether a job that has been holding compares both sides again first
     */
    public static Mono<ReshardResult> cutover(
            Connection connection, Namespace name, FenceChoice fence, boolean recheck, JobListener listener) {
        return control(
                connection,
                name,
                listener,
                (controls, stop) -> controls.cutover(connection, new Job.Go(fence, recheck), stop));
    }

    /** Stops the job and removes all that it has made. Gives whether there was one. */
    public static Mono<Boolean> abort(Connection connection, Namespace name, JobListener listener) {
        return control(connection, name, listener, (controls, stop) -> controls.abort());
    }

    private static <T> Mono<T> control(
            Connection connection, Namespace name, JobListener listener, BiFunction<Controls, Stop, Mono<T>> action) {
        return Stop.job(
                listener,
                stop -> Cluster.using(
                        connection, cluster -> action.apply(new Controls(cluster, name, new Tracker(listener)), stop)));
    }
}
