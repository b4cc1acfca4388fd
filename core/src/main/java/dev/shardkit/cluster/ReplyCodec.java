package dev.shardkit.cluster;

import dev.shardkit.bson.Buffers;
import dev.shardkit.bson.Bytes;
import org.bson.BsonBinaryReader;
import org.bson.BsonReader;
import org.bson.BsonWriter;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonValueCodecProvider;
import org.bson.codecs.Codec;
import org.bson.codecs.DecoderContext;
import org.bson.codecs.EncoderContext;
import org.bson.codecs.RawBsonDocumentCodec;
import org.bson.codecs.configuration.CodecRegistries;
import org.bson.codecs.configuration.CodecRegistry;
import org.bson.io.BsonInput;

/** Copies a whole reply out of the driver's buffer, into an array that may have been used before. */
final class ReplyCodec implements Codec<RawBsonDocument> {
    static final CodecRegistry REGISTRY = CodecRegistries.fromRegistries(
            CodecRegistries.fromCodecs(new ReplyCodec()), CodecRegistries.fromProviders(new BsonValueCodecProvider()));

    private final RawBsonDocumentCodec plain = new RawBsonDocumentCodec();

    @Override
    public RawBsonDocument decode(BsonReader reader, DecoderContext context) {
        BsonInput input = ((BsonBinaryReader) reader).getBsonInput();
        int size = input.readInt32();
        byte[] bytes = Buffers.take(size);
        Bytes.putInt32(bytes, 0, size);
        input.readBytes(bytes, 4, size - 4);
        return new RawBsonDocument(bytes, 0, size);
    }

    @Override
    public void encode(BsonWriter writer, RawBsonDocument document, EncoderContext context) {
        plain.encode(writer, document, context);
    }

    @Override
    public Class<RawBsonDocument> getEncoderClass() {
        return RawBsonDocument.class;
    }
}
