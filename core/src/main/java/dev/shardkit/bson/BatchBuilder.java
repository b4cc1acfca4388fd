package dev.shardkit.bson;

import java.io.ByteArrayOutputStream;

/** Gathers documents into batches. */
public final class BatchBuilder {
    private ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private int count;

    public void add(Value document) {
        bytes.write(document.bytes(), document.at(), document.size());
        count++;
    }

    public int length() {
        return bytes.size();
    }

    public int count() {
        return count;
    }

    /** What has been added since the last batch was taken. */
    public Batch take() {
        Batch batch = new Batch(bytes.toByteArray(), bytes.size(), count);
        bytes = new ByteArrayOutputStream();
        count = 0;
        return batch;
    }
}
