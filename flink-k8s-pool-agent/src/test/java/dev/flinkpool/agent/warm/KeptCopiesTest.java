package dev.flinkpool.agent.warm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;

import java.util.ArrayList;
import java.util.List;
import java.util.function.LongPredicate;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.checkpoint.TaskStateSnapshot;
import org.apache.flink.runtime.clusterframework.types.AllocationID;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.state.TaskLocalStateStore;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeptCopiesTest {
    @ParameterizedTest
    @CsvSource({
        "INITIALIZING, false, '[7, 8]'",
        "CANCELING, false, '[7, 8]'",
        "CANCELED, true, '[7, 8]'",
        "CANCELED, false, []",
        "RUNNING, true, [8]",
        "RUNNING, false, []"
    })
    void aCopyStaysWhileATaskReadsItAndGoesOnceItRuns(
            ExecutionState reader, boolean wanted, String left) {
        List<Long> kept = new ArrayList<>(List.of(7L, 8L));
        TaskLocalStateStore store = mock(TaskLocalStateStore.class);
        doAnswer(call -> kept.removeIf(call.<LongPredicate>getArgument(0)::test))
                .when(store)
                .pruneMatchingCheckpoints(any());
        KeptCopies copies = new KeptCopies(new JobID(), new AllocationID(), store);
        copies.lendTo(new Restore(7, new TaskStateSnapshot(), () -> reader));

        copies.sweep(wanted);

        assertThat(kept).hasToString(left);
    }
}
