package dev.flinkpool;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.flinkpool.engine.Engine;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.apache.flink.kubernetes.pool.AgentGateway;
import org.apache.flink.kubernetes.pool.LeaderTransfer;
import org.junit.jupiter.api.Test;

/** Holds the layers apart. */
class ArchitectureTest {
    private static final JavaClasses JAR =
            new ClassFileImporter()
                    .importUrl(Engine.class.getProtectionDomain().getCodeSource().getLocation());

    private static final String CONFIG = "dev.flinkpool.config..";
    private static final String PLAN = "dev.flinkpool.plan..";
    private static final String ENGINE = "dev.flinkpool.engine..";
    private static final String POD = "dev.flinkpool.pod..";
    private static final String INTERNALS = "dev.flinkpool.internals..";
    private static final String JDK = "java..";
    private static final String NULLNESS = "org.jspecify..";
    private static final String AUTO_VALUE = "com.google.auto.value..";

    @Test
    void configUsesNeitherKubernetesNorFlinksRuntimeNorAnotherLayer() {
        noClasses()
                .that()
                .resideInAPackage(CONFIG)
                .should()
                .dependOnClassesThat(
                        resideInAnyPackage("..fabric8..", "..flink.runtime..", "dev.flinkpool..")
                                .and(not(resideInAnyPackage(CONFIG))))
                .check(JAR);
    }

    @Test
    void plansUseOnlyTheSettings() {
        classes()
                .that()
                .resideInAPackage(PLAN)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(PLAN, CONFIG, JDK, NULLNESS, AUTO_VALUE)
                .check(JAR);
    }

    @Test
    void theEngineReachesKubernetesAndFlinkOnlyThroughItsPorts() {
        classes()
                .that()
                .resideInAPackage(ENGINE)
                .should()
                .onlyDependOnClassesThat(
                        resideInAnyPackage(ENGINE, PLAN, CONFIG, JDK, NULLNESS, AUTO_VALUE)
                                // Plain data of ours, in the one package that Flink's RPC can load.
                                .or(equivalentTo(LeaderTransfer.class)))
                .check(JAR);
    }

    /** The simulation could not repeat a seed otherwise. */
    @Test
    void plansAndTheEngineHaveNoClockThreadOrChanceOfTheirOwnAndNeverWait() {
        noClasses()
                .that()
                .resideInAnyPackage(PLAN, ENGINE)
                .should()
                .callMethod(Instant.class, "now")
                .orShould()
                .callMethod(Clock.class, "systemUTC")
                .orShould()
                .callMethod(CompletableFuture.class, "join")
                .orShould()
                .callMethod(CompletableFuture.class, "get")
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(System.class, Thread.class, Executor.class, Random.class)
                .check(JAR);
    }

    @Test
    void podsAreBuiltWithoutAClient() {
        noClasses()
                .that()
                .resideInAPackage(POD)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..fabric8.kubernetes.client..", ENGINE)
                .check(JAR);
    }

    @Test
    void onlyOnePackageReachesPrivateMembers() {
        noClasses()
                .that()
                .resideOutsideOfPackage(INTERNALS)
                .should()
                .callMethodWhere(
                        target(nameMatching("setAccessible|getDeclaredField|privateLookupIn")))
                .check(JAR);
    }

    /** It may be unfit for the running Flink, so it must take nothing else down with it. */
    @Test
    void theInternalsUseOnlyThePlansValues() {
        noClasses()
                .that()
                .resideInAPackage(INTERNALS)
                .should()
                .dependOnClassesThat(
                        resideInAnyPackage("dev.flinkpool..")
                                .and(not(resideInAnyPackage(INTERNALS, PLAN))))
                .check(JAR);
    }

    @Test
    void eachLayerUsesOnlyThoseBelowIt() {
        List<String> layers =
                Stream.of(
                                "config",
                                "plan",
                                "compat",
                                "internals",
                                "engine",
                                "pod",
                                "cache",
                                "kube",
                                "observe",
                                "jobs",
                                "leader",
                                "flink")
                        .map("dev.flinkpool."::concat)
                        .toList();

        classes()
                .that()
                .resideInAPackage("dev.flinkpool..")
                .should()
                .resideInAnyPackage(layers.toArray(String[]::new))
                .check(JAR);
        for (int i = 1; i < layers.size(); i++) {
            noClasses()
                    .that()
                    .resideInAPackage(layers.get(i - 1))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(layers.subList(i, layers.size()).toArray(String[]::new))
                    .check(JAR);
        }
    }

    @Test
    void onlyJobsCallsTheAgents() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.flinkpool.jobs")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(AgentGateway.class)
                .check(JAR);
    }

    @Test
    void layersFormNoCycle() {
        slices().matching("dev.flinkpool.(*)..").should().beFreeOfCycles().check(JAR);
    }

    @Test
    void exactlyOneOfFlinksClassesIsShadowed() {
        assertThat(JAR.stream().filter(JavaClass::isTopLevelClass).map(JavaClass::getName))
                .filteredOn(name -> !name.startsWith("dev.flinkpool."))
                // Flink has no such package. It is named so that Flink's RPC can load from it.
                .filteredOn(name -> !name.startsWith("org.apache.flink.kubernetes.pool."))
                .containsExactly(
                        "org.apache.flink.kubernetes.entrypoint.KubernetesResourceManagerFactory");
    }
}
