package dev.flinkpool.e2e.controlplane;

import java.io.IOException;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;
import org.junit.jupiter.api.extension.support.TypeBasedParameterResolver;

/** Runs a test once per workload kind, each time with a new {@link FlinkCluster} as a parameter. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@TestTemplate
@ExtendWith(EachKind.Runs.class)
public @interface EachKind {
    Kind[] value() default {Kind.REPLICASET, Kind.STATEFULSET, Kind.DEPLOYMENT};

    final class Runs implements TestTemplateInvocationContextProvider {
        @Override
        public boolean supportsTestTemplate(ExtensionContext context) {
            return true;
        }

        @Override
        public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(
                ExtensionContext context) {
            EachKind kinds = context.getRequiredTestMethod().getAnnotation(EachKind.class);
            return Stream.of(kinds.value()).map(Run::new);
        }
    }

    final class Run extends TypeBasedParameterResolver<FlinkCluster>
            implements TestTemplateInvocationContext, BeforeEachCallback, AfterEachCallback {
        private final Kind kind;
        private FlinkCluster cluster;

        private Run(Kind kind) {
            this.kind = kind;
        }

        @Override
        public String getDisplayName(int index) {
            return kind.toString();
        }

        @Override
        public List<Extension> getAdditionalExtensions() {
            return List.of(this);
        }

        @Override
        public void beforeEach(ExtensionContext context) throws IOException {
            cluster = new FlinkCluster(SharedControlPlane.of(context), kind);
        }

        @Override
        public FlinkCluster resolveParameter(ParameterContext parameter, ExtensionContext context) {
            return cluster;
        }

        @Override
        public void afterEach(ExtensionContext context) throws Exception {
            if (cluster == null) {
                return;
            }
            try (FlinkCluster ending = cluster) {
                if (context.getExecutionException().isPresent()) {
                    System.err.println(
                            context.getRequiredTestMethod().getName() + ": " + ending.describe());
                }
            }
        }
    }
}
