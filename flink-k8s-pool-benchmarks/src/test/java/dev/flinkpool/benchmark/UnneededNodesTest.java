package dev.flinkpool.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.benchmark.UnneededNodes.Load;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class UnneededNodesTest {
    @Test
    void aNodeThatIsHalfRequestedStays() {
        assertThat(unneeded(free(4), free(4))).isEmpty();
        assertThat(unneeded(free(4), free(3))).containsExactly("1");
    }

    @Test
    void aProtectedPodKeepsItsNode() {
        assertThat(unneeded(free(4), List.of(new Load(1, false)))).isEmpty();
    }

    @Test
    void roomIsPromisedOnlyOnce() {
        assertThat(unneeded(free(3), free(3), free(3), free(7))).containsExactly("0");
    }

    @Test
    void anEmptyNodeGoesBeforeItCanBecomeAHost() {
        assertThat(unneeded(free(3), List.of(), free(8))).containsExactly("1");
    }

    private static List<Load> free(int cpus) {
        return List.of(new Load(cpus, true));
    }

    @SafeVarargs
    private static List<String> unneeded(List<Load>... nodes) {
        Map<String, List<Load>> byName = new LinkedHashMap<>();
        for (List<Load> loads : nodes) {
            byName.put(String.valueOf(byName.size()), loads);
        }
        return UnneededNodes.among(byName, 8);
    }
}
