package dev.shardkit.benchmark;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.Stream;
import org.bson.Document;
import org.bson.types.ObjectId;

/** Made-up documents that repeat themselves about as much as real ones, and so compress to about 35%. */
final class Documents {
    private static final Instant EPOCH = Instant.parse("2024-01-01T00:00:00Z");
    private static final int CUSTOMERS = 200_000;
    private static final int PRODUCTS = 5_000;
    private static final List<String> STATUSES =
            List.of("delivered", "shipped", "paid", "placed", "returned", "cancelled");
    private static final List<String> COUNTRIES = List.of("US", "DE", "GB", "FR", "JP", "BR", "IN", "CA");
    private static final List<String> METHODS = List.of("card", "transfer", "wallet", "invoice");
    private static final List<String> EVENTS = List.of("view", "click", "search", "cart", "buy");

    private Documents() {}

    static Document order(int number, SplittableRandom random) {
        int customer = random.nextInt(CUSTOMERS);
        // A customer has the same name and address on every order.
        var person = new SplittableRandom(customer);
        String name = Words.phrase(person, 2);
        Instant placed = EPOCH.plusMillis(number * 30_000L + random.nextInt(30_000));
        List<Document> items =
                Stream.generate(() -> item(random)).limit(random.nextInt(1, 5)).toList();
        return new Document("_id", id(placed, number))
                .append("customerId", customer)
                .append("email", name.replace(' ', '.') + "@example.com")
                .append("status", Words.skewed(random, STATUSES))
                .append("placedAt", Date.from(placed))
                .append(
                        "shipping",
                        new Document("name", name)
                                .append("street", person.nextInt(1, 300) + " " + Words.phrase(person, 1) + " street")
                                .append("city", Words.phrase(person, 1))
                                .append("postcode", String.valueOf(person.nextInt(10_000, 100_000)))
                                .append("country", Words.skewed(person, COUNTRIES))
                                .append("location", List.of(person.nextDouble(-180, 180), person.nextDouble(-90, 90)))
                                .append("tracking", "1Z" + random.nextLong(1L << 50)))
                .append("items", items)
                .append(
                        "payment",
                        new Document("method", Words.skewed(random, METHODS))
                                .append("currency", "USD")
                                .append("reference", new UUID(random.nextLong(), random.nextLong()).toString()))
                .append(
                        "totalCents",
                        items.stream()
                                .mapToLong(item -> (long) item.getInteger("priceCents") * item.getInteger("quantity"))
                                .sum())
                .append("note", Words.phrase(random, random.nextInt(38)));
    }

    static Document event(int number, SplittableRandom random) {
        Instant at = EPOCH.plusMillis(number * 200L + random.nextInt(200));
        return new Document("_id", id(at, number))
                .append("user", random.nextInt(CUSTOMERS))
                .append("at", Date.from(at))
                .append("type", Words.skewed(random, EVENTS))
                .append("page", random.nextInt(50_000));
    }

    /** Next to nothing but an {@code _id}. */
    static Document tiny(int number, SplittableRandom random) {
        return new Document("_id", id(EPOCH.plusMillis(number), number)).append("n", random.nextInt(1000));
    }

    /** Text, then a part that is compressed already, as in a PDF. */
    static Document file(int number, SplittableRandom random) {
        int size = random.nextInt(10_000, 100_000);
        byte[] content = new byte[size];
        random.nextBytes(content);
        byte[] text = Words.phrase(random, size / 10).getBytes(US_ASCII);
        System.arraycopy(text, 0, content, 0, Math.min(text.length, size / 2));
        return new Document("_id", id(EPOCH.plusSeconds(number * 600L), number))
                .append("name", Words.phrase(random, 2) + ".pdf")
                .append("content", content);
    }

    private static Document item(SplittableRandom random) {
        int sku = Words.skewedIndex(random, PRODUCTS);
        var product = new SplittableRandom(-1L - sku);
        return new Document("sku", "SKU-" + (100_000 + sku))
                .append("title", Words.phrase(product, 3))
                .append("quantity", 1 + Words.skewedIndex(random, 4))
                .append("priceCents", product.nextInt(1, 200) * 100 - 1);
    }

    /** As a driver makes them: the time, a constant for the process, and a counter. */
    private static ObjectId id(Instant time, int number) {
        return new ObjectId(ByteBuffer.allocate(12)
                .putInt((int) time.getEpochSecond())
                .putInt(0x5eed5eed)
                .putInt(number)
                .array());
    }
}
