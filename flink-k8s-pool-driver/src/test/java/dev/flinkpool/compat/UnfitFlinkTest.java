package dev.flinkpool.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.RETURNS_MOCKS;
import static org.mockito.Mockito.mock;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.entrypoint.KubernetesResourceManagerFactory;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.entrypoint.ClusterInformation;
import org.apache.flink.runtime.heartbeat.HeartbeatServices;
import org.apache.flink.runtime.highavailability.HighAvailabilityServices;
import org.apache.flink.runtime.metrics.NoOpMetricRegistry;
import org.apache.flink.runtime.resourcemanager.ResourceManager;
import org.apache.flink.runtime.resourcemanager.active.ActiveResourceManager;
import org.apache.flink.runtime.resourcemanager.active.ActiveResourceManagerFactory;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.runtime.security.token.NoOpDelegationTokenManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Starts the ResourceManager in a Flink that hides one class from the jar. */
class UnfitFlinkTest {
    private static final String KUBECONFIG =
            """
            clusters: [{name: none, cluster: {server: "http://127.0.0.1:1"}}]
            contexts: [{name: none, context: {cluster: none}}]
            current-context: none
            """;

    @TempDir Path folder;

    static Stream<String> classes() {
        return Stream.of(
                "org.apache.flink.runtime.resourcemanager.active.ActiveResourceManager",
                "org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.apps.ReplicaSet",
                "org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode",
                "org.apache.flink.util.TimeUtils",
                "org.apache.flink.shaded.asm9.org.objectweb.asm.ClassReader");
    }

    @ParameterizedTest
    @MethodSource("classes")
    void withTheFlagFlinksOwnDriverStartsAndTheCheckSaysWhy(String missing) throws Exception {
        assertThat(start(missing, Map.of("kubernetes.pool.workload", "replicaset")))
                .isExactlyInstanceOf(ActiveResourceManager.class);
        try (JarWithout jar = new JarWithout(missing)) {
            assertThat(jar.loadClass(LinkCheck.class.getName()).getMethod("misfit").invoke(null))
                    .asString()
                    .contains(
                            "flink-k8s-pool does not work with Flink 1.20.1",
                            missing.substring(missing.lastIndexOf('.') + 1));
        }
    }

    @ParameterizedTest
    @MethodSource("classes")
    void withoutTheFlagFlinksOwnDriverStarts(String missing) throws Exception {
        assertThat(start(missing, Map.of("kubernetes.pool.reserve", "2")))
                .isExactlyInstanceOf(ActiveResourceManager.class);
        assertThat(start(missing, Map.of("kubernetes.pool.workload", "NONE")))
                .isExactlyInstanceOf(ActiveResourceManager.class);
    }

    @Test
    void aClassThatOnlyPlannedRestartsNeedDoesNotStopTheStart() throws Exception {
        String missing = "org.apache.flink.runtime.scheduler.DefaultExecutionOperations";

        assertThat(start(missing, Map.of("kubernetes.pool.workload", "replicaset")))
                .isNotExactlyInstanceOf(ActiveResourceManager.class);
        try (JarWithout jar = new JarWithout(missing)) {
            assertThat(
                            jar.loadClass(LinkCheck.class.getName())
                                    .getMethod("faultsOfInternals")
                                    .invoke(null))
                    .asString()
                    .contains(missing + " is missing");
        }
    }

    private ResourceManager<?> start(String missing, Map<String, String> options) throws Exception {
        Configuration configuration = Configuration.fromMap(options);
        configuration.set(KubernetesConfigOptions.CLUSTER_ID, "orders");
        // A total would be read from the mounted file, and there is none here.
        configuration.setString("taskmanager.memory.task.heap.size", "1g");
        configuration.setString("taskmanager.memory.managed.size", "1g");
        configuration.set(
                KubernetesConfigOptions.KUBE_CONFIG_FILE,
                Files.writeString(folder.resolve("kubeconfig"), KUBECONFIG).toString());
        try (JarWithout jar = new JarWithout(missing)) {
            Object factory =
                    jar.loadClass(KubernetesResourceManagerFactory.class.getName())
                            .getMethod("getInstance")
                            .invoke(null);
            var flinks = (ActiveResourceManagerFactory<?>) factory;
            return flinks.createResourceManager(
                    flinks.createResourceManagerProcessContext(
                            configuration,
                            ResourceID.generate(),
                            mock(RpcService.class, RETURNS_MOCKS),
                            mock(HighAvailabilityServices.class, RETURNS_MOCKS),
                            mock(HeartbeatServices.class),
                            new NoOpDelegationTokenManager(),
                            failure -> {},
                            new ClusterInformation("localhost", 1),
                            null,
                            NoOpMetricRegistry.INSTANCE,
                            "localhost",
                            Runnable::run),
                    UUID.randomUUID());
        }
    }

    /** Loads the jar's classes afresh, and takes all others but one from the test's Flink. */
    private static final class JarWithout extends URLClassLoader {
        private final String missing;

        JarWithout(String missing) {
            super(
                    new URL[] {LinkCheck.class.getProtectionDomain().getCodeSource().getLocation()},
                    LinkCheck.class.getClassLoader());
            this.missing = missing;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.equals(missing)) {
                throw new ClassNotFoundException(name);
            }
            if (findLoadedClass(name) == null
                    && findResource(name.replace('.', '/') + ".class") != null) {
                return findClass(name);
            }
            return super.loadClass(name, resolve);
        }

        @Override
        public URL getResource(String name) {
            return name.equals(missing.replace('.', '/') + ".class")
                    ? null
                    : super.getResource(name);
        }
    }
}
