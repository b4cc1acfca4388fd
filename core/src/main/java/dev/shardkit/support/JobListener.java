package dev.shardkit.support;

/** Hears how a job is going. Calls come from any thread, and must return quickly. */
public interface JobListener {
    JobListener SILENT = new JobListener() {};

    /**
     * A phase begins, and the one before it has ended.
     *
     * @param totalBytes an estimate of the document bytes that it will handle, or 0 if it has no such measure
     */
    default void phase(String name, long totalBytes) {}

    /** The present phase has handled this many more bytes. */
    default void advance(long bytes) {}

    /** Something that the operator should know, in a whole sentence. */
    default void notice(String message) {}

    /** The job is over and has cleaned up. After a cancellation, this is the only sign of that. */
    default void ended() {}
}
