package dev.shardkit.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TargetsTest {
    @Test
    void comparesMediansWithTheBestPeerAndLeavesOutWhatDidNotRun() {
        var results = new Results();
        results.add(Contest.RESTORE, run(10, 100));
        results.add(Contest.RESTORE, run(90, 600));
        results.add(Contest.RESTORE, run(20, 100));
        results.add("mongorestore slow", run(80, 900));
        results.add("mongorestore fast", run(50, 900));

        assertThat(Targets.table(results).lines().skip(2))
                .containsExactly(
                        "| restore speed, to the best `mongorestore` | 2.50x | at least 2.00x | yes |",
                        "| resident memory | 600 MB | at most 512 MB | no |");
    }

    private static Measurement run(double seconds, long residentMb) {
        return new Measurement(seconds, 0, 0, residentMb * 1_000_000, 0);
    }
}
