package dev.shardkit.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A multipart upload that has begun. Its parts cost money and show in no listing of objects, and not every store can
 * list uploads by prefix. So before the first part, a note with the upload's id is stored beside the object. The note is
 * the visible remains of an unfinished write, and deleting it aborts the upload.
 */
record Pending(Requests requests, String name, String stamp, String id) {
    private static final Pattern NOTE = Pattern.compile("(.*/|)\\.([^/]+)\\.([0-9a-f]{8})\\.partial");

    /** Aborts the upload that this object is the note of, if it is one. */
    static void abortIfNote(Requests requests, Task task, String object) {
        Matcher note = NOTE.matcher(object);
        if (!note.matches()) {
            return;
        }
        Address address = requests.address();
        try {
            String id = requests.send(
                    task,
                    "read",
                    object,
                    s3 -> s3.getObjectAsBytes(
                                    get -> get.bucket(address.bucket()).key(address.key(object)))
                            .asString(UTF_8));
            if (!id.isBlank()) {
                new Pending(requests, note.group(1) + note.group(2), note.group(3), id).discardParts(task);
            }
        } catch (Failure refused) {
            if (!refused.is("NoSuchKey")) {
                throw refused;
            }
        }
    }

    void record(Task task) {
        Address address = requests.address();
        Part text = new Part(new ConcurrentLinkedQueue<>(), Uploads.PART_BYTES);
        text.fill(ByteBuffer.wrap(id.getBytes(UTF_8)));
        requests.send(
                task,
                "write",
                name,
                s3 -> s3.putObject(
                        put -> put.bucket(address.bucket())
                                .key(address.key(note()))
                                .contentMD5(text.md5()),
                        text.body()));
    }

    void abort(Task task) {
        discardParts(task);
        forget(task);
    }

    /** Removes the note. One that stays does no harm, and is swept up with the other remains. */
    void forget(Task task) {
        Address address = requests.address();
        try {
            requests.send(
                    task,
                    "delete",
                    note(),
                    s3 -> s3.deleteObject(
                            delete -> delete.bucket(address.bucket()).key(address.key(note()))));
        } catch (Failure stays) {
            // The object itself is as it should be.
        }
    }

    /** An upload that is gone, or may not be aborted, must not hold up every later backup. */
    private void discardParts(Task task) {
        Address address = requests.address();
        try {
            requests.send(
                    task,
                    "abort the upload of",
                    name,
                    s3 -> s3.abortMultipartUpload(abort -> abort.bucket(address.bucket())
                            .key(address.key(name))
                            .uploadId(id)));
        } catch (Failure refused) {
            if (refused.status() != 400 && refused.status() != 403 && refused.status() != 404) {
                throw refused;
            }
        }
    }

    private String note() {
        int last = name.lastIndexOf('/') + 1;
        return name.substring(0, last) + "." + name.substring(last) + "." + stamp + ".partial";
    }
}
