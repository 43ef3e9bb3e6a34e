package dev.flinkpool.e2e.controlplane;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** How long the tests wait. 30 s is also the promised time to explain a pod that cannot start. */
public final class Patience {
    private Patience() {}

    public static ConditionFactory eventually() {
        return Awaitility.await()
                .atMost(Duration.ofSeconds(30))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(250))
                // Or an exception in any thread would fail whichever test is waiting.
                .dontCatchUncaughtExceptions();
    }

    /** For showing that nothing more happens: the condition must come to hold for this long. */
    public static ConditionFactory throughout(Duration period) {
        return eventually().during(period);
    }
}
