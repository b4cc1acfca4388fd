package dev.shardkit.it.storage;

import static dev.shardkit.it.faults.Setup.eventually;
import static dev.shardkit.it.storage.Bytes.LARGE;
import static dev.shardkit.it.storage.Bytes.LIMIT;
import static dev.shardkit.it.storage.Bytes.MIB;
import static dev.shardkit.it.storage.Bytes.list;
import static dev.shardkit.it.storage.Bytes.pieces;
import static dev.shardkit.it.storage.Bytes.random;
import static dev.shardkit.it.storage.Bytes.read;
import static dev.shardkit.it.storage.Bytes.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.shardkit.benchmark.S3Server;
import dev.shardkit.it.storage.FaultProxy.Fault;
import dev.shardkit.s3.S3Provider;
import dev.shardkit.spi.Storage;
import dev.shardkit.support.ShardkitException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import software.amazon.awssdk.core.sync.RequestBody;

/** The S3 plugin against a real server, with faults on the way to it. */
class S3FaultsIT {
    private static final S3Server SERVER = S3Server.shared();
    private static final String NAME = "data/object";
    private static final String PART = "PUT .*partNumber=";
    private static final String COMPLETE = "POST .*uploadId=";
    private static final String READ = "GET .*/object ";
    private static final String LIST = "GET .*list-type=2";
    private static final int ALWAYS = Integer.MAX_VALUE;

    /** One more than the SDK tries by itself. */
    private static final int BEYOND_THE_SDK = 5;

    private final String bucket = SERVER.newBucket();
    private FaultProxy proxy;
    private Storage storage;

    @BeforeEach
    void startProxy() throws IOException {
        proxy = FaultProxy.plain(SERVER);
        storage = open("");
    }

    @AfterEach
    void stopProxy() throws IOException {
        storage.close();
        proxy.close();
    }

    private Storage open(String options) {
        return new S3Provider().open("s3://" + bucket + "?endpoint=" + proxy.endpoint() + options);
    }

    private void impatient() {
        storage.close();
        storage = open("&retry-seconds=0");
    }

    @Test
    void sitsOutThrottlingFromTheFirstRequestOn() {
        proxy.on("PUT", BEYOND_THE_SDK, Fault.THROTTLE);
        proxy.on(LIST, 1, Fault.error(429, "TooManyRequests", "Wait."));

        write(storage, NAME, random(10));

        assertThat(proxy.seen("PUT")).hasSize(BEYOND_THE_SDK + 1);
        assertThat(list(storage, "data")).containsExactly("object");
    }

    @Test
    void sitsOutAnOutageOfAStoreThatHasAnswered() {
        write(storage, NAME, random(10));
        proxy.on("GET", BEYOND_THE_SDK, Fault.HANG_UP);

        assertThat(read(storage, NAME)).isEqualTo(random(10));
    }

    @Test
    void givesUpInTheEnd() {
        storage = open("&retry-seconds=1");
        proxy.on("", ALWAYS, Fault.error(500, "InternalError", "Down."));

        assertThatThrownBy(() -> list(storage, "data"))
                .isInstanceOf(ShardkitException.class)
                .hasMessageContainingAll("Cannot list s3://" + bucket + "/data", "500 InternalError", "Down");
    }

    @Test
    void sendsAgainWhatWasCutOrDamagedOnItsWay() {
        proxy.on(PART + "1", 1, Fault.CUT_REQUEST);
        proxy.on(PART + "2", 1, Fault.FLIP_BIT);
        proxy.on(PART + "3", 1, Fault.LOSE_ANSWER);
        proxy.on("PUT .*/small", 1, Fault.CUT_REQUEST);
        proxy.on("PUT .*/small", 1, Fault.FLIP_BIT);

        write(storage, NAME, random(LARGE));
        write(storage, "small", random(1000));

        assertThat(proxy.seen(PART)).hasSize(6);
        assertThat(read(storage, NAME)).isEqualTo(random(LARGE));
        assertThat(read(storage, "small")).isEqualTo(random(1000));
    }

    @ParameterizedTest
    @ValueSource(strings = {PART + "1", PART + "3", COMPLETE, "PUT .*partial"})
    void aRefusedStepAbortsTheUpload(String step) {
        proxy.on(step, ALWAYS, Fault.error(403, "AccessDenied", "No."));

        assertThatThrownBy(() -> write(storage, NAME, random(LARGE)))
                .isInstanceOf(ShardkitException.class)
                .hasMessageContainingAll("Cannot write s3://" + bucket + "/" + NAME, "AccessDenied");

        assertNothingIsLeft();
    }

    @Test
    void anErrorInsideASuccessfulAnswerIsAnError() {
        proxy.on(COMPLETE, 1, Fault.error(200, "InternalError", "Try again."));

        write(storage, NAME, random(LARGE));

        assertThat(read(storage, NAME)).isEqualTo(random(LARGE));
    }

    @Test
    void knowsItsOwnObjectWhenTheLastAnswerIsLost() {
        proxy.on(COMPLETE, 1, Fault.LOSE_ANSWER);

        write(storage, NAME, random(LARGE));

        assertThat(read(storage, NAME)).isEqualTo(random(LARGE));
        assertThat(list(storage, "data")).containsExactly("object");
    }

    @Test
    void doesNotTakeAnOlderObjectForItsOwn() {
        write(storage, NAME, random(LARGE, 1));
        proxy.on(COMPLETE, ALWAYS, Fault.error(404, "NoSuchUpload", "Gone."));

        assertThatThrownBy(() -> write(storage, NAME, random(LARGE, 2))).hasMessageContaining("aborted the upload");
    }

    @Test
    void anUploadThatCouldNotBeAbortedGoesWithItsRemains() {
        impatient();
        proxy.on(COMPLETE + "|DELETE", ALWAYS, Fault.HANG_UP);
        assertThatThrownBy(() -> write(storage, NAME, random(LARGE))).isInstanceOf(ShardkitException.class);
        assertThat(SERVER.uploads(bucket, NAME)).hasSize(1);
        proxy.heal();

        list(storage, "data").forEach(name -> storage.delete("data/" + name).block(LIMIT));

        assertNothingIsLeft();
    }

    @Test
    void aListingWaitsForTheLastRequestOfACancelledWrite() {
        CompletableFuture<Void> passed = new CompletableFuture<>();
        proxy.on("PUT", 1, heldUntil(passed));
        Disposable writing = storage.write(NAME, pieces(random(10))).subscribe();
        eventually().until(() -> !proxy.seen("PUT").isEmpty());

        writing.dispose();
        Mono<List<String>> listing =
                Mono.fromFuture(storage.list("data").collectList().toFuture());
        Mono.delay(Duration.ofMillis(300)).block();
        passed.complete(null);

        assertThat(listing.block(LIMIT)).containsExactly("object");
    }

    @Test
    @Tag("long")
    void aSlowStoreHoldsUpTheSourceButNotASmallWrite() {
        CompletableFuture<Void> passed = new CompletableFuture<>();
        proxy.on(PART, ALWAYS, (request, server) -> heldUntil(passed).answer(request, nowhere -> new byte[0]));
        byte[] piece = random(MIB);
        AtomicInteger taken = new AtomicInteger();
        Disposable writing = storage.write(NAME, Flux.generate(sink -> {
                    taken.incrementAndGet();
                    sink.next(ByteBuffer.wrap(piece));
                }))
                .subscribe();
        eventually().during(Duration.ofMillis(300)).until(() -> proxy.seen(PART).size() * 5 + 6 == taken.get());

        write(storage, "lock", random(10));

        assertThat(proxy.seen(PART)).hasSizeBetween(2, 32);
        writing.dispose();
        passed.complete(null);
        eventually()
                .until(() -> SERVER.uploads(bucket, NAME).isEmpty()
                        && list(storage, "data").isEmpty());
    }

    @Test
    void aBrokenReadGoesOnWhereItWas() {
        write(storage, NAME, random(LARGE));
        proxy.on(READ, 2, Fault.cutAnswer(0.5));

        assertThat(read(storage, NAME)).isEqualTo(random(LARGE));

        assertThat(proxy.seen(READ))
                .extracting(request -> request.header("Range").orElse(""))
                .containsExactly("", "bytes=" + 5 * MIB + "-", "bytes=" + 8 * MIB + "-");
    }

    @Test
    void aBrokenReadNeverJoinsTwoVersions() {
        write(storage, NAME, random(2 * MIB, 1));
        proxy.on(READ, 1, (request, server) -> {
            byte[] start = Fault.cutAnswer(0.7).answer(request, server);
            SERVER.client().putObject(put -> put.bucket(bucket).key(NAME), RequestBody.fromBytes(random(2 * MIB, 2)));
            return start;
        });

        assertThatThrownBy(() -> read(storage, NAME)).hasMessageContaining("was replaced while it was being read");
    }

    @Test
    void aBrokenReadNoticesAStoreThatIgnoresRanges() {
        write(storage, NAME, random(2 * MIB));
        CompletableFuture<FaultProxy.Request> whole = new CompletableFuture<>();
        proxy.on(READ, 1, (request, server) -> {
            whole.complete(request);
            return Fault.cutAnswer(0.7).answer(request, server);
        });
        proxy.on(READ, ALWAYS, (request, server) -> server.ask(whole.join()));

        assertThatThrownBy(() -> read(storage, NAME)).hasMessageContaining("does not send ranges");
    }

    @Test
    void aBrokenListingIsAskedForAgain() {
        write(storage, "data/a", random(1));
        write(storage, "data/b", random(1));
        proxy.on(LIST, 1, Fault.cutAnswer(0.8));

        assertThat(list(storage, "data")).containsExactly("a", "b");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "<html><body>Sign in</body></html>",
                "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"
            })
    void whatIsNoWholeListingIsNotAnEmptyOne(String answer) {
        proxy.on(LIST, ALWAYS, Fault.reply(200, "", answer));

        assertThatThrownBy(() -> list(storage, "data")).hasMessageContaining("is not a whole S3 listing");
    }

    @Test
    void copiesWithinTheStoreOrElseThroughTheClient() {
        write(storage, NAME, random(1000));

        storage.copy(NAME, "within").block(LIMIT);
        assertThat(proxy.seen("GET")).isEmpty();
        proxy.on("PUT", 1, Fault.error(501, "NotImplemented", "No copies."));
        storage.copy(NAME, "through").block(LIMIT);

        assertThat(read(storage, "within")).isEqualTo(random(1000));
        assertThat(read(storage, "through")).isEqualTo(random(1000));
    }

    @Test
    void aFolderMadeInAConsoleIsEmpty() {
        SERVER.client().putObject(put -> put.bucket(bucket).key("data/"), RequestBody.empty());

        assertThat(list(storage, "data")).isEmpty();
    }

    @Test
    void namesTheRegionOfABucketThatIsElsewhere() {
        proxy.on("", ALWAYS, Fault.reply(301, "x-amz-bucket-region: eu-north-1\r\n", ""));

        assertThatThrownBy(() -> list(storage, "")).hasMessageContaining("Set AWS_REGION=eu-north-1");
    }

    @Test
    void takesKeysOutOfWhatTheStoreSays() {
        proxy.on(
                "",
                ALWAYS,
                (request, server) -> Fault.error(
                                400, "InvalidArgument", S3Server.SECRET_KEY + " " + request.header("Authorization"))
                        .answer(request, server));

        assertThatThrownBy(() -> list(storage, ""))
                .hasMessageContaining("Credential=***")
                .hasMessageNotContainingAny(S3Server.ACCESS_KEY, S3Server.SECRET_KEY)
                .hasNoCause();
    }

    private static Fault heldUntil(CompletableFuture<Void> passed) {
        return (request, server) -> {
            passed.join();
            return server.ask(request);
        };
    }

    private void assertNothingIsLeft() {
        assertThat(SERVER.objects(bucket)).isEmpty();
        assertThat(SERVER.uploads(bucket, NAME)).isEmpty();
    }
}
