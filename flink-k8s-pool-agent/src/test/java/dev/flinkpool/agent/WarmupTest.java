package dev.flinkpool.agent;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import org.junit.jupiter.api.Test;

class WarmupTest {
    @Test
    void loadsTheTaskClassesOfFlinksJar() throws Exception {
        long before = ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount();

        assertThat(Warmup.loadClasses()).isGreaterThan(500);

        assertThat(ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount())
                .isGreaterThan(before + 500);
    }
}
