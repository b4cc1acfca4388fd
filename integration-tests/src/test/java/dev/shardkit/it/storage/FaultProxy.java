package dev.shardkit.it.storage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.shardkit.benchmark.S3Server;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import javax.net.ServerSocketFactory;
import javax.net.ssl.SSLContext;

/** Stands on loopback before an S3 server, and spoils chosen requests. Each connection carries one request. */
final class FaultProxy implements AutoCloseable {
    private static final String END_OF_HEAD = "\r\n\r\n";
    private static final String GO_ON = "HTTP/1.1 100";

    @SuppressWarnings("ArrayRecordComponent")
    record Request(String head, byte[] body) {
        /** As in "PUT /bucket/key?partNumber=1 HTTP/1.1". */
        String line() {
            return head.substring(0, head.indexOf('\r'));
        }

        Optional<String> header(String name) {
            return head.lines()
                    .filter(line -> line.regionMatches(true, 0, name + ":", 0, name.length() + 1))
                    .map(line -> line.substring(name.length() + 1).strip())
                    .findFirst();
        }

        int promisedLength() {
            return Integer.parseInt(header("Content-Length").orElse("0"));
        }

        Request withBody(byte[] other) {
            return new Request(head, other);
        }
    }

    interface Server {
        byte[] ask(Request request) throws IOException;
    }

    /** Gives the bytes that the client gets before its connection is closed. */
    interface Fault {
        Fault NONE = (request, server) -> server.ask(request);
        Fault THROTTLE = error(503, "SlowDown", "Please reduce your request rate.");
        Fault HANG_UP = (request, server) -> new byte[0];

        Fault LOSE_ANSWER = (request, server) -> {
            server.ask(request);
            return new byte[0];
        };

        /** The server gets half of the body. */
        Fault CUT_REQUEST = (request, server) ->
                LOSE_ANSWER.answer(request.withBody(Arrays.copyOf(request.body(), request.body().length / 2)), server);

        Fault FLIP_BIT = (request, server) -> {
            byte[] damaged = request.body().clone();
            damaged[damaged.length / 2] ^= 1;
            return server.ask(request.withBody(damaged));
        };

        byte[] answer(Request request, Server server) throws IOException;

        /** The client gets the head and this share of the body. */
        static Fault cutAnswer(double share) {
            return (request, server) -> {
                byte[] whole = server.ask(request);
                int head = new String(whole, 0, Math.min(whole.length, 8192), ISO_8859_1).indexOf(END_OF_HEAD)
                        + END_OF_HEAD.length();
                return Arrays.copyOf(whole, head + (int) ((whole.length - head) * share));
            };
        }

        static Fault error(int status, String code, String message) {
            return reply(status, "", "<Error><Code>" + code + "</Code><Message>" + message + "</Message></Error>");
        }

        /** @param headers each ending in CRLF */
        static Fault reply(int status, String headers, String body) {
            return (request, server) -> ("HTTP/1.1 " + status + " Reply\r\nConnection: close\r\n" + headers
                            + "Content-Length: " + body.length() + END_OF_HEAD
                            + (request.line().startsWith("HEAD") ? "" : body))
                    .getBytes(ISO_8859_1);
        }
    }

    private record Rule(Pattern line, AtomicInteger left, Fault fault) {}

    private final ServerSocket listener;
    private final String scheme;
    private final int serverPort;
    private final List<Rule> rules = new CopyOnWriteArrayList<>();
    private final List<Request> seen = new CopyOnWriteArrayList<>();

    private FaultProxy(ServerSocketFactory sockets, String scheme, S3Server server) throws IOException {
        this.listener = sockets.createServerSocket(0, 100, InetAddress.getLoopbackAddress());
        this.scheme = scheme;
        this.serverPort = server.port();
        inBackground(this::accept);
    }

    static FaultProxy plain(S3Server server) throws IOException {
        return new FaultProxy(ServerSocketFactory.getDefault(), "http", server);
    }

    static FaultProxy tls(S3Server server, SSLContext identity) throws IOException {
        return new FaultProxy(identity.getServerSocketFactory(), "https", server);
    }

    String endpoint() {
        return scheme + "://127.0.0.1:" + listener.getLocalPort();
    }

    /** Spoils so many of the requests whose first line starts with the pattern. Earlier rules come first. */
    void on(String line, int times, Fault fault) {
        rules.add(new Rule(Pattern.compile(line), new AtomicInteger(times), fault));
    }

    void heal() {
        rules.clear();
    }

    /** The requests so far whose first line starts with the pattern, without their bodies. */
    List<Request> seen(String line) {
        Pattern pattern = Pattern.compile(line);
        return seen.stream()
                .filter(request -> pattern.matcher(request.line()).lookingAt())
                .toList();
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                inBackground(() -> serve(client));
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private void serve(Socket client) {
        try (client) {
            Request request = read(client);
            seen.add(request.withBody(new byte[0]));
            Fault fault = rules.stream()
                    .filter(rule -> rule.line().matcher(request.line()).lookingAt()
                            && rule.left().getAndDecrement() > 0)
                    .map(Rule::fault)
                    .findFirst()
                    .orElse(Fault.NONE);
            client.getOutputStream().write(fault.answer(request, this::ask));
        } catch (IOException hungUp) {
            // The client sees a broken connection, if it is still there.
        }
    }

    private static Request read(Socket client) throws IOException {
        InputStream in = new BufferedInputStream(client.getInputStream());
        Request request = new Request(readHead(in), new byte[0]);
        if (request.header("Expect").isPresent()) {
            client.getOutputStream().write((GO_ON + " Continue" + END_OF_HEAD).getBytes(ISO_8859_1));
        }
        return request.withBody(in.readNBytes(request.promisedLength()));
    }

    private static String readHead(InputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        while (head.indexOf(END_OF_HEAD, head.length() - END_OF_HEAD.length()) < 0) {
            int next = in.read();
            if (next < 0) {
                throw new EOFException();
            }
            head.append((char) next);
        }
        return head.toString();
    }

    private byte[] ask(Request request) throws IOException {
        try (Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort)) {
            InputStream in = new BufferedInputStream(server.getInputStream());
            String head = request.head()
                    .replaceAll("(?i)\r\nConnection:[^\r]*", "")
                    .replace(END_OF_HEAD, "\r\nConnection: close" + END_OF_HEAD);
            server.getOutputStream().write(head.getBytes(ISO_8859_1));
            ByteArrayOutputStream answer = new ByteArrayOutputStream();
            String first = request.header("Expect").isPresent() ? readHead(in) : GO_ON;
            if (first.startsWith(GO_ON)) {
                server.getOutputStream().write(request.body());
            } else {
                answer.writeBytes(first.getBytes(ISO_8859_1));
            }
            if (!first.startsWith(GO_ON) || request.body().length < request.promisedLength()) {
                server.shutdownOutput();
            }
            in.transferTo(answer);
            return answer.toByteArray();
        }
    }

    private static void inBackground(Runnable work) {
        Thread thread = new Thread(work, "fault-proxy");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
