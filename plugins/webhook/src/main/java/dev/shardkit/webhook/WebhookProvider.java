package dev.shardkit.webhook;

import dev.shardkit.spi.Notifier;
import dev.shardkit.spi.Settings;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;

/** The section {@code webhook}. */
public final class WebhookProvider implements Notifier.Provider {
    private static final String VARIABLE = "SHARDKIT_WEBHOOK_URL";

    @Override
    public String section() {
        return "webhook";
    }

    @Override
    public List<String> keys() {
        return List.of("format", "url-file", "url-env");
    }

    @Override
    public Notifier configure(Settings settings) {
        return new Webhook(
                settings.value("format", Format::parse)
                        .orElseThrow(() -> settings.mistake("webhook needs a format: " + Format.choices() + ".")),
                settings.secret("url", VARIABLE, WebhookProvider::url)
                        .orElseThrow(
                                () -> settings.mistake("webhook needs url-file or url-env, or " + VARIABLE + ".")));
    }

    private static URI url(String text) {
        try {
            URI url = new URI(text.strip());
            if (url.getRawUserInfo() != null) {
                throw new IllegalArgumentException("a user name or password in the URL is not supported.");
            }
            if (url.getHost() != null && url.getPort() <= 0xffff && ("" + url.getScheme()).matches("(?i)https?")) {
                return url;
            }
        } catch (URISyntaxException e) {
            // Its message repeats the URL.
        }
        throw new IllegalArgumentException(
                "it is not a URL that starts with https:// or http://, without quotes or spaces.");
    }
}
