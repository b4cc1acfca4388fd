package dev.shardkit.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class SandboxSpecTest {
    private final SandboxSpec spec = SandboxSpec.sharded(2);

    @Test
    void refusesWhatCannotBeStartedAndNamesTheValue() {
        assertThatThrownBy(() -> SandboxSpec.sharded(0)).hasMessageContaining("1 shard, not 0");
        assertThatThrownBy(() -> spec.withRouters(0)).hasMessageContaining("1 router, not 0");
        assertThatThrownBy(() -> spec.withMembers(8)).hasMessageContaining("members, not 8");
        assertThatThrownBy(() -> spec.withPort(70_000)).hasMessageContaining("70000 is not a port");
        assertThatThrownBy(() -> spec.withCacheGb(0.1)).hasMessageContaining("not 0.1");
        assertThatThrownBy(() -> SandboxSpec.standalone().withMembers(3)).hasMessageContaining("replica set");
        assertThatThrownBy(() -> SandboxSpec.replicaSet().withRouters(1)).hasMessageContaining("sharded cluster");
    }

    @Test
    void aVersionIsOnlyNumbersBecauseItNamesAFolder() {
        assertThatThrownBy(() -> spec.withVersion("7.0.34/../..")).hasMessageContaining("not a server version");
        assertThatThrownBy(() -> spec.withVersion("8.0")).hasMessageContaining("all three numbers");
    }

    @Test
    void doesNotPrintThePassword() {
        assertThat(spec.withAuth("admin", "hunter2").toString())
                .contains("admin")
                .doesNotContain("hunter2");
    }
}
