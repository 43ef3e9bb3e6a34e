package dev.flinkpool.agent.warm;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URL;
import java.net.URLClassLoader;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.api.common.JobID;
import org.apache.flink.table.runtime.generated.CompileUtils;
import org.junit.jupiter.api.Test;

/** Against the cache of Flink's own compiler. */
class GeneratedCodeTest {
    private static final String SOURCE = "public class Calc { public int run() { return %d; } }";

    private final GeneratedCode code = GeneratedCode.ofThisJvm().orElseThrow();
    private final JobID job = new JobID();
    private final ClassLoader leavers = newLoader();
    private final ClassLoader standbys = newLoader();

    @Test
    void aStandbyHasWhatItsLeaverCompiledForThatJobAlone() throws Exception {
        CompileUtils.compile(leavers, "Calc", SOURCE.formatted(1));
        CompileUtils.compile(newLoader(), "Calc", SOURCE.formatted(2));

        code.compile(job, standbys, code.page(leavers, 0));

        assertThat(code.page(standbys, 0)).isEqualTo(Map.of(SOURCE.formatted(1), "Calc"));
    }

    @Test
    void muchCodeComesInPages() throws Exception {
        String padding = "//" + "x".repeat(GeneratedCode.PAGE_CHARACTERS / 2);
        for (int i = 0; i < 3; i++) {
            CompileUtils.compile(leavers, "Calc", SOURCE.formatted(i) + padding + "\n");
        }

        assertThat(code.page(leavers, 0)).hasSize(2);
        assertThat(code.page(leavers, 2).keySet())
                .hasSize(1)
                .doesNotContainAnyElementsOf(code.page(leavers, 0).keySet());
        assertThat(code.page(leavers, 3)).isEmpty();
    }

    @Test
    void classesStayBetweenTwoRunsAndGoWithTheirJob() throws Exception {
        CompileUtils.compile(leavers, "Calc", SOURCE.formatted(1));
        CompileUtils.compile(standbys, "Calc", SOURCE.formatted(1));
        code.keepAlive(Map.of(job, Optional.of(leavers)));

        code.keepAlive(Map.of(job, Optional.empty()));
        assertThat(code.page(leavers, 0)).hasSize(1);

        code.keepAlive(Map.of());
        assertThat(code.page(leavers, 0)).isEmpty();
        assertThat(code.page(standbys, 0)).as("of a job that it has never seen").hasSize(1);
    }

    private static ClassLoader newLoader() {
        return new URLClassLoader(new URL[0], GeneratedCodeTest.class.getClassLoader());
    }
}
