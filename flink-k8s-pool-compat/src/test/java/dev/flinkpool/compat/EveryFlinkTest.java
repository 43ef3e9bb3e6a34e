package dev.flinkpool.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.flinkpool.cli.Main;
import dev.flinkpool.internals.Lease;
import dev.flinkpool.internals.RecoveredTaskPlacement;
import java.lang.reflect.Method;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Maven runs this once for each supported Flink, with only that one on the class path. */
class EveryFlinkTest {
    @Test
    void theClassPathHasTheIntendedFlink() throws ReflectiveOperationException {
        Object version =
                Class.forName("org.apache.flink.runtime.util.EnvironmentInformation")
                        .getMethod("getVersion")
                        .invoke(null);

        assertThat(version).isEqualTo(System.getProperty("expected.flink"));
    }

    @Test
    void everyClassAndMemberThatTheJarUsesResolves() {
        assertThat(LinkCheck.ownClasses().keySet())
                .contains("org/apache/flink/kubernetes/entrypoint/KubernetesResourceManagerFactory")
                .filteredOn(name -> name.matches(".*/Flink[12]ResourceManager"))
                .hasSize(1);
        assertThat(LinkCheck.faults(name -> true)).isEmpty();
    }

    @Test
    void soDoesAllThatTheCommandUses() {
        Linker linker = new Linker(Main.class.getClassLoader());

        assertThat(LinkCheck.classesBeside(Main.class))
                .containsKey("dev/flinkpool/cli/Main")
                .allSatisfy((name, file) -> assertThat(linker.faultsOf(file)).isEmpty());
    }

    @Test
    void theJvmVerifiesAndInitialisesEveryClass() {
        assertThat(
                        Stream.of(LinkCheck.class, Main.class)
                                .flatMap(jar -> LinkCheck.classesBeside(jar).keySet().stream()))
                .allSatisfy(
                        name ->
                                assertThat(
                                                Class.forName(name.replace('/', '.'))
                                                        .getDeclaredMethods())
                                        .isNotNull());
    }

    @Test
    void thePrivateMembersForAChangeOfLeaderExist() {
        assertThatNoException().isThrownBy(Lease.Members::new);
        assertThatNoException().isThrownBy(RecoveredTaskPlacement.Members::new);
    }

    @Test
    void theSettersThatAreCalledByNameExist() throws ClassNotFoundException {
        Class<?> config =
                Class.forName(
                        "org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.RequestConfig");

        assertThat(config.getMethods())
                .extracting(Method::getName)
                .contains("setRequestRetryBackoffLimit", "setWatchReconnectLimit");
    }
}
