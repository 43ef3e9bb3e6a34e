package dev.flinkpool.e2e.controlplane;

import dev.flinkpool.e2e.Command;
import dev.flinkpool.e2e.LeftOut;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Gives tests a {@link ControlPlane} parameter: one for the whole JVM, with three large nodes. */
public final class SharedControlPlane implements ParameterResolver, ExecutionCondition {
    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
        Optional<String> obstacle =
                Optional.of(Tools.RESULT.err().strip())
                        .filter(text -> Tools.RESULT.exitCode() != 0);
        return LeftOut.ifPresent(obstacle, context);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == ControlPlane.class;
    }

    @Override
    public ControlPlane resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return of(context);
    }

    static ControlPlane of(ExtensionContext context) {
        return context.getRoot()
                .getStore(ExtensionContext.Namespace.GLOBAL)
                .getOrComputeIfAbsent(ControlPlane.class, unused -> start(), ControlPlane.class);
    }

    /** The folder with etcd and the Kubernetes programs, which are installed on first use. */
    public static Path programs() {
        return Path.of(Tools.RESULT.orThrow());
    }

    private static final class Tools {
        static final Command.Result RESULT =
                Command.start(List.of("bash", "sandbox/sandbox", "tools"), "").join();
    }

    /** A control plane like the shared one. The caller closes it. */
    public static ControlPlane start() {
        ControlPlane plane = startWithoutNodes();
        for (int i = 1; i <= 3; i++) {
            plane.addNode("node-" + i, 1000, Map.of());
        }
        return plane;
    }

    public static ControlPlane startWithoutNodes() {
        try {
            // Tests share the controllers, and must not queue behind each other's pods.
            return new ControlPlane(programs(), "--kube-api-qps=200", "--kube-api-burst=300");
        } catch (Exception e) {
            throw new IllegalStateException("The control plane did not start", e);
        }
    }
}
