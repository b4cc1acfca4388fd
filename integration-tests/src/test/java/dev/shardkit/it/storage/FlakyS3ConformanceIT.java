package dev.shardkit.it.storage;

import dev.shardkit.benchmark.S3Server;
import dev.shardkit.it.storage.FaultProxy.Fault;
import dev.shardkit.s3.S3Provider;
import dev.shardkit.spi.Storage;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;

/** The same promises hold when every third request meets a fault. */
@Tag("long")
class FlakyS3ConformanceIT extends StorageConformance {
    private static final List<Fault> FAULTS = List.of(
            Fault.THROTTLE,
            Fault.LOSE_ANSWER,
            Fault.cutAnswer(0.6),
            Fault.error(500, "InternalError", "Try again."),
            Fault.CUT_REQUEST);

    private FaultProxy proxy;

    @Override
    protected Storage open() throws IOException {
        proxy = FaultProxy.plain(S3Server.shared());
        AtomicInteger requests = new AtomicInteger();
        proxy.on("(?!PUT .*/many/).*", Integer.MAX_VALUE, (request, server) -> {
            int number = requests.incrementAndGet();
            return (number % 3 == 1 ? FAULTS.get(number / 3 % FAULTS.size()) : Fault.NONE).answer(request, server);
        });
        return new S3Provider().open("s3://" + S3Server.shared().newBucket() + "?endpoint=" + proxy.endpoint());
    }

    @AfterEach
    void stopProxy() throws IOException {
        proxy.close();
    }
}
