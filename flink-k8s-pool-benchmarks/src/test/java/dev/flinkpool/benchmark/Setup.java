package dev.flinkpool.benchmark;

import dev.flinkpool.e2e.sandbox.Submission;
import java.util.Locale;

/** This driver, and the two baselines that its pause is set beside. */
enum Setup {
    STOCK,
    /** Stock Flink with its best settings. */
    TUNED,
    POOL;

    static final String FORM = "stock|tuned|pool";

    static Setup of(String id) {
        return valueOf(id.toUpperCase(Locale.ROOT));
    }

    String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    Submission applyTo(Submission submission) {
        return switch (this) {
            case POOL -> Side.POOL.applyTo(submission);
            case STOCK -> Side.STOCK.applyTo(submission);
            case TUNED ->
                    Side.STOCK
                            .applyTo(submission)
                            .set("slotmanager.redundant-taskmanager-num", 1)
                            .set("execution.state-recovery.from-local", true)
                            .restartingAtOnce();
        };
    }
}
