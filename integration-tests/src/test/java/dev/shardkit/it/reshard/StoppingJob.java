package dev.shardkit.it.reshard;

import dev.shardkit.reshard.ReshardRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The program behind a {@link Victim}. At each of the steps it freezes itself, and then makes a file of that name. */
public final class StoppingJob {
    private StoppingJob() {}

    /** Takes a folder, the URI, the namespace, the key and the steps. */
    public static void main(String[] arguments) {
        List<String> stops = List.of(arguments).subList(4, arguments.length);
        Steps steps = new Steps();
        for (String step : stops) {
            steps.before(step, () -> freeze(Path.of(arguments[0], step)));
        }
        ReshardRequest request = Subject.request(arguments[1], arguments[2], arguments[3])
                .withHold(stops.contains(Steps.HOLDING))
                .withSliceBytes(stops.contains(Steps.MID_COPY) ? 100_000 : 0)
                .withZones(List.of());
        steps.run(request);
        System.exit(0);
    }

    private static void freeze(Path marker) {
        String self = String.valueOf(ProcessHandle.current().pid());
        try {
            new ProcessBuilder("sh", "-c", "kill -STOP $0 && touch \"$1\"", self, marker.toString())
                    .start()
                    .waitFor();
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
