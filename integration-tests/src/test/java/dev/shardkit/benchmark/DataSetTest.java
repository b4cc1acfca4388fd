package dev.shardkit.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.github.luben.zstd.Zstd;
import com.mongodb.MongoClientSettings;
import java.io.ByteArrayOutputStream;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.junit.jupiter.api.Test;

class DataSetTest {
    private final DataSet data = new DataSet(20);

    @Test
    void hasTheSizeThatItClaimsAndCompressesLikeRealData() {
        double compressed = 0;
        for (DataSet.Part part : DataSet.PARTS) {
            byte[] bytes = bytes(part);
            compressed += Zstd.compress(bytes, 1).length;
            assertThat(bytes.length / data.count(part))
                    .as(part.name())
                    .isCloseTo(part.documentBytes(), withinPercentage(2));
        }
        assertThat(compressed / (data.megabytes() * Report.MB)).isBetween(0.33, 0.37);
    }

    @Test
    void isTheSameEveryTime() {
        for (DataSet.Part part : DataSet.PARTS) {
            assertThat(part.document(7).toJson())
                    .isEqualTo(part.document(7).toJson())
                    .isNotEqualTo(part.document(8).toJson());
        }
    }

    private byte[] bytes(DataSet.Part part) {
        var codec = MongoClientSettings.getDefaultCodecRegistry().get(Document.class);
        var all = new ByteArrayOutputStream();
        for (int number = 0; number < data.count(part); number++) {
            var raw = new RawBsonDocument(part.document(number), codec).getByteBuffer();
            all.write(raw.array(), 0, raw.remaining());
        }
        return all.toByteArray();
    }
}
