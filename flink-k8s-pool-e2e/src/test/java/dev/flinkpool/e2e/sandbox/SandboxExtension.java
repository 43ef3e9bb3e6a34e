package dev.flinkpool.e2e.sandbox;

import dev.flinkpool.e2e.LeftOut;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.LifecycleMethodExecutionExceptionHandler;

/** Each test starts with plain nodes and each class with no cluster. A failure leaves evidence. */
final class SandboxExtension
        implements ExecutionCondition,
                AfterTestExecutionCallback,
                AfterEachCallback,
                AfterAllCallback,
                LifecycleMethodExecutionExceptionHandler {
    private static final Optional<String> OBSTACLE = Sandbox.obstacle();

    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
        return LeftOut.ifPresent(OBSTACLE, context);
    }

    @Override
    public void afterTestExecution(ExtensionContext context) {
        if (context.getExecutionException().isPresent()) {
            saveEvidence(context, context.getRequiredTestMethod().getName());
        }
    }

    @Override
    public void handleBeforeAllMethodExecutionException(ExtensionContext context, Throwable failure)
            throws Throwable {
        saveEvidence(context, "beforeAll");
        throw failure;
    }

    @Override
    public void afterEach(ExtensionContext context) {
        Sandbox.ifStarted(sandbox -> sandbox.nodes().reset());
    }

    @Override
    public void afterAll(ExtensionContext context) {
        Sandbox.ifStarted(Sandbox::discardClusters);
    }

    private static void saveEvidence(ExtensionContext context, String step) {
        Path folder =
                Project.TARGET.resolve(
                        "evidence/" + context.getRequiredTestClass().getSimpleName() + "." + step);
        Sandbox.ifStarted(sandbox -> sandbox.saveEvidence(folder));
    }
}
