package dev.shardkit.sandbox;

import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;

/** Loopback ports. They lie below the ephemeral range, so no outgoing connection takes one while its server is down. */
final class Ports {
    static final String HOST = "127.0.0.1";

    private static final int FIRST = 20_000;
    private static final int END = 27_000;
    private static final int TRIES = 200;

    private Ports() {}

    static int free() {
        return ThreadLocalRandom.current()
                .ints(TRIES, FIRST, END)
                .filter(Ports::isFree)
                .findFirst()
                .orElseThrow(() -> new ShardkitException(
                        "Cannot listen on " + HOST + " at any port from " + FIRST + " to " + END + ". Free some."));
    }

    static String address(int port) {
        return HOST + ":" + port;
    }

    private static boolean isFree(int port) {
        try (var socket = new ServerSocket()) {
            socket.bind(new InetSocketAddress(InetAddress.getAllByName(HOST)[0], port));
            return true;
        } catch (IOException taken) {
            return false;
        }
    }
}
