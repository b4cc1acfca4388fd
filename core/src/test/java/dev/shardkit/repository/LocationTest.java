package dev.shardkit.repository;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocationTest {
    @ParameterizedTest
    @ValueSource(strings = {"s3:/bucket/x", "S3:bucket", "s3//bucket", " s3:/bucket", "s3:\\\\bucket", "vault:/x"})
    void aMistypedUrlIsNotTakenForAFolder(String text) {
        assertThatThrownBy(() -> Repository.using(text, Repository::list).block())
                .hasMessageContaining("mistyped URL");
    }

    @ParameterizedTest
    @ValueSource(strings = {"s3://bucket/x", "./s3:/x", "s3", "s3/x", "backups/12:30", "night:1", "/s3:/x"})
    void urlsAndFoldersPass(String text) {
        assertThatCode(() -> Location.requireMeant(text)).doesNotThrowAnyException();
    }
}
