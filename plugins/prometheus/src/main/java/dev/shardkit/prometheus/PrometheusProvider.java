package dev.shardkit.prometheus;

import dev.shardkit.spi.Metrics;
import dev.shardkit.spi.Settings;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The section {@code prometheus}. */
public final class PrometheusProvider implements Metrics.Provider {
    private static final String LOOPBACK = "127.0.0.1";
    private static final int PORT = 9747;
    private static final Pattern ADDRESS = Pattern.compile("(?:([\\w.-]+|\\[[\\p{XDigit}:.]+]):)?([1-9]\\d{0,4})");

    @Override
    public String section() {
        return "prometheus";
    }

    @Override
    public List<String> keys() {
        return List.of("listen");
    }

    @Override
    public Metrics configure(Settings settings) {
        return settings.value("listen", PrometheusProvider::at).orElse(new Endpoint(LOOPBACK, PORT));
    }

    private static Endpoint at(String text) {
        Matcher address = ADDRESS.matcher(text);
        if (!address.matches() || Integer.parseInt(address.group(2)) > 0xffff) {
            throw new IllegalArgumentException(
                    "'" + text + "' is neither a port nor HOST:PORT. For every interface, write 0.0.0.0:" + PORT + ".");
        }
        return new Endpoint(Objects.toString(address.group(1), LOOPBACK), Integer.parseInt(address.group(2)));
    }
}
