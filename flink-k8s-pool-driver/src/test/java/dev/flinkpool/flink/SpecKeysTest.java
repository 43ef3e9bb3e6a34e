package dev.flinkpool.flink;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.flink.api.common.resources.ExternalResource;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;
import org.junit.jupiter.api.Test;

class SpecKeysTest {
    /** Workloads carry this text, so every later jar must read it. */
    private static final String STORED =
            "cpu=0.25,heap=1048576,off-heap=0,network=2097152,managed=3145728,slots=4,external.a%2Cb%3Dc=2";

    private final WorkerResourceSpec spec =
            new WorkerResourceSpec.Builder()
                    .setCpuCores(0.25)
                    .setTaskHeapMemoryMB(1)
                    .setNetworkMemoryMB(2)
                    .setManagedMemoryMB(3)
                    .setNumSlots(4)
                    .setExtendedResource(new ExternalResource("a,b=c", 2))
                    .build();

    @Test
    void theStoredFormGivesBackTheSameSpec() {
        assertThat(SpecKeys.of(spec)).isEqualTo(STORED);
        assertThat(SpecKeys.parse(STORED)).isEqualTo(spec).hasSameHashCodeAs(spec);
    }
}
