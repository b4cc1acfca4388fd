package dev.shardkit.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlatformTest {
    @ParameterizedTest
    @CsvSource({
        "ubuntu, 20.04, amd64, 7.0.34, x86_64-ubuntu2004",
        "ubuntu, 24.04, amd64, 7.0.34, x86_64-ubuntu2204",
        "ubuntu, 24.04, aarch64, 8.0.23, aarch64-ubuntu2404",
        "debian, 12, amd64, 7.0.34, x86_64-debian12",
        "debian, 12, aarch64, 7.0.34, aarch64-ubuntu2204",
        "rhel, 8.10, amd64, 7.0.34, x86_64-rhel8",
        "rocky, 9.4, amd64, 7.0.34, x86_64-rhel90",
        "rocky, 9.4, amd64, 8.0.23, x86_64-rhel93",
        "amzn, 2023, aarch64, 8.0.23, aarch64-amazon2023",
        "arch, '', amd64, 7.0.34, x86_64-ubuntu2204"
    })
    void namesTheLinuxBuild(String id, String release, String arch, String version, String build) throws IOException {
        var platform = new Platform("Linux", arch, "ID=" + id + "\nVERSION_ID=\"" + release + "\"\n");

        assertThat(platform.archive(version)).isEqualTo("linux/mongodb-linux-" + build + "-" + version + ".tgz");
    }

    @Test
    void namesTheMacBuild() throws IOException {
        assertThat(new Platform("Mac OS X", "aarch64", "").archive("7.0.34"))
                .isEqualTo("osx/mongodb-macos-arm64-7.0.34.tgz");
    }

    @Test
    void namesWhatHasNoBuild() {
        assertThatThrownBy(() -> new Platform("Linux", "riscv64", "").archive("7.0.34"))
                .hasMessageContaining("riscv64");
        assertThatThrownBy(() -> new Platform("Linux", "amd64", "ID=alpine").archive("7.0.34"))
                .hasMessageContaining("Alpine");
        assertThatThrownBy(() -> new Platform("FreeBSD", "amd64", "").archive("7.0.34"))
                .hasMessageContaining("FreeBSD");
    }
}
