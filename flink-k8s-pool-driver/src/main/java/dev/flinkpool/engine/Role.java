package dev.flinkpool.engine;

import dev.flinkpool.plan.Exit;
import java.time.Instant;

/** What a worker is for. Flink knows nothing of it until it is {@link Granted}. */
abstract class Role {
    private Role() {}

    /** It answers whichever request is open when it is ready. */
    static final class ForRequest extends Role {}

    /** It is kept back for one leaver. */
    static final class Standby extends Role {
        final Worker leaver;

        Standby(Worker leaver) {
            this.leaver = leaver;
        }
    }

    /** It replaces a worker that has gone. It is kept until then, even if Flink does not ask. */
    static class Spare extends Role {
        final Instant until;

        Spare(Instant until) {
            this.until = until;
        }
    }

    /** A spare whose assignment has the lost worker's ordinal, and so its volume. */
    static final class Returning extends Spare {
        Returning(Instant until) {
            super(until);
        }
    }

    static class Granted extends Role {}

    /** It works on until it is handed over. */
    static class Leaving extends Granted {
        final Exit exit;

        Leaving(Exit exit) {
            this.exit = exit;
        }
    }

    /** Its process has been told to end, so that its volume is free to move. */
    static final class Stopping extends Leaving {
        Stopping(Exit exit) {
            super(exit);
        }
    }
}
