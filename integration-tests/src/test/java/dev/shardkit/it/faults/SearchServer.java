package dev.shardkit.it.faults;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** Just enough of a search process for a mongod to list search indexes. One collection has one. */
final class SearchServer implements AutoCloseable {
    private static final int OP_MSG = 2013;
    private static final int HEADER = 16;

    /** The header, the flags, and the kind of the one section. */
    private static final int BODY_AT = HEADER + 5;

    private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    private final String indexed;

    SearchServer(String indexedCollection) throws IOException {
        this.indexed = indexedCollection;
        new Thread(this::accept).start();
    }

    String address() {
        return listener.getInetAddress().getHostAddress() + ":" + listener.getLocalPort();
    }

    private void accept() {
        try {
            while (true) {
                Socket socket = listener.accept();
                new Thread(() -> serve(socket)).start();
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private void serve(Socket socket) {
        try (socket) {
            DataInputStream in = new DataInputStream(socket.getInputStream());
            while (true) {
                byte[] request = new byte[Integer.reverseBytes(in.readInt())];
                in.readFully(request, 4, request.length - 4);
                ByteBuffer fields = ByteBuffer.wrap(request).order(ByteOrder.LITTLE_ENDIAN);
                ByteBuffer body = answer(new RawBsonDocument(request, BODY_AT, fields.getInt(BODY_AT)))
                        .getByteBuffer()
                        .asNIO();
                ByteBuffer reply =
                        ByteBuffer.allocate(BODY_AT + body.remaining()).order(ByteOrder.LITTLE_ENDIAN);
                reply.putInt(reply.capacity())
                        .putInt(0)
                        .putInt(fields.getInt(4))
                        .putInt(OP_MSG)
                        .position(BODY_AT)
                        .put(body);
                socket.getOutputStream().write(reply.array());
            }
        } catch (IOException closed) {
            // The mongod has hung up.
        }
    }

    private RawBsonDocument answer(BsonDocument command) {
        if (!command.containsKey("manageSearchIndex")) {
            return RawBsonDocument.parse(
                    "{ok: 1, ismaster: true, isWritablePrimary: true, minWireVersion: 0, maxWireVersion: 25}");
        }
        String indexes = command.getString("manageSearchIndex").getValue().equals(indexed) ? "{name: 'default'}" : "";
        return RawBsonDocument.parse(
                "{ok: 1, cursor: {id: {$numberLong: '0'}, ns: 'app.any', firstBatch: [" + indexes + "]}}");
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
