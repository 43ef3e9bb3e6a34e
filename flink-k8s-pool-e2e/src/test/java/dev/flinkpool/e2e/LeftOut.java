package dev.flinkpool.e2e;

import java.util.Optional;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A test that this machine cannot run is named with the reason, and with CI=true it fails. */
public final class LeftOut {
    private LeftOut() {}

    /** The verdict for an {@code ExecutionCondition}; {@code obstacle} says what is missing. */
    public static ConditionEvaluationResult ifPresent(
            Optional<String> obstacle, ExtensionContext context) {
        var verdict = verdict(context.getDisplayName(), obstacle, System.getenv("CI"));
        if (verdict.isDisabled()) {
            verdict.getReason().ifPresent(System.err::println);
        }
        return verdict;
    }

    static ConditionEvaluationResult verdict(String test, Optional<String> obstacle, String ci) {
        if (obstacle.isEmpty()) {
            return ConditionEvaluationResult.enabled("This machine can run it");
        }
        String message = "LEFT OUT: " + test + ": " + obstacle.get();
        if (Boolean.parseBoolean(ci)) {
            throw new IllegalStateException(message + " (with CI=true, that is a failure)");
        }
        return ConditionEvaluationResult.disabled(message);
    }
}
