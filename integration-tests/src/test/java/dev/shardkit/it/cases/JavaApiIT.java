package dev.shardkit.it.cases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.shardkit.backup.Backup;
import dev.shardkit.backup.BackupRequest;
import dev.shardkit.catalog.Selection;
import dev.shardkit.cluster.Connection;
import dev.shardkit.it.cluster.Clusters;
import dev.shardkit.repository.Manifest;
import dev.shardkit.restore.Mapping;
import dev.shardkit.restore.NewKey;
import dev.shardkit.restore.Restore;
import dev.shardkit.restore.RestoreRequest;
import dev.shardkit.restore.RestoreResult;
import dev.shardkit.support.JobListener;
import dev.shardkit.verify.Verify;
import dev.shardkit.verify.VerifyRequest;
import dev.shardkit.verify.VerifyResult;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Mono;

class JavaApiIT {
    @RegisterExtension
    final Scratch scratch = new Scratch();

    @Test
    @Tag(Clusters.SIDE_PATH)
    void backsUpRestoresUnderANewKeyAndVerifies() {
        Db source = scratch.database(Clusters.replicaSet());
        source.insert("orders", 600, i -> "{_id: %d, customer: %1$d}".formatted(i));
        Db target = scratch.namesake(source, Clusters.twoShards());
        String repository = scratch.repository().folder().toString();
        Connection to = Connection.to(target.cluster().uri());
        Mapping mapping = Mapping.AS_IS.withKeys(List.of(NewKey.parse(source.ns("orders") + "={customer: 'hashed'}")));
        AtomicLong progress = new AtomicLong();
        JobListener listener = new JobListener() {
            @Override
            public void advance(long bytes) {
                progress.addAndGet(bytes);
            }
        };

        Manifest backup = Backup.run(
                        BackupRequest.of(Connection.to(source.cluster().uri()), repository)
                                .withSelection(Selection.including(source.name())),
                        listener)
                .block();
        RestoreResult restored = Restore.run(
                        RestoreRequest.of(repository, to)
                                .withBackup(backup.id())
                                .withMapping(mapping),
                        JobListener.SILENT)
                .block();
        Mono<VerifyResult> verify =
                Verify.run(VerifyRequest.of(repository).withAgainst(to).withMapping(mapping), JobListener.SILENT);

        assertThat(progress).hasValueGreaterThanOrEqualTo(backup.tally().bytes());
        assertThat(restored.tally().documents()).isEqualTo(600);
        assertThat(verify.block().problems()).isEmpty();
        assertThat(target.dump().collections().get("orders").documents())
                .isEqualTo(source.dump().collections().get("orders").documents());
        target.assertEvenlySpread("orders");

        target.insert("orders", "{_id: 'extra'}");
        assertThatExceptionOfType(Verify.Failed.class)
                .isThrownBy(verify::block)
                .satisfies(failed -> assertThat(failed.result().problems())
                        .singleElement()
                        .asString()
                        .contains("\"extra\""));
    }
}
