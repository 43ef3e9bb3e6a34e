package dev.flinkpool.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.verifyNoMoreInteractions;
import static org.mockito.Mockito.when;

import dev.flinkpool.pod.Marks;
import java.util.List;
import java.util.Map;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClient;
import org.apache.flink.kubernetes.kubeclient.resources.KubernetesPod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodBuilder;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;
import org.junit.jupiter.api.Test;

class GoingBackTest {
    private static final KubernetesPod FLINKS = pod(Map.of("app", "orders"));
    private static final KubernetesPod OURS = pod(Map.of(Marks.WORKLOAD_LABEL, "orders-1a2b"));

    private final FlinkKubeClient stock = mock(FlinkKubeClient.class);
    private final Runnable cleanUp = mock(Runnable.class);
    private final FlinkKubeClient guarded = GoingBack.guard(stock, cleanUp);

    @Test
    void aClusterThatNeverUsedUsMakesNoExtraCall() {
        when(stock.getPodsWithLabels(Map.of())).thenReturn(List.of(FLINKS));

        assertThat(guarded.getPodsWithLabels(Map.of())).containsExactly(FLINKS);
        verify(stock).getPodsWithLabels(Map.of());
        verifyNoMoreInteractions(stock);
        verifyNoInteractions(cleanUp);
    }

    @Test
    void ourPodsAreRemovedAndHiddenFromFlink() {
        when(stock.getPodsWithLabels(Map.of())).thenReturn(List.of(OURS, FLINKS));

        assertThat(guarded.getPodsWithLabels(Map.of())).containsExactly(FLINKS);
        verify(cleanUp).run();
    }

    @Test
    void flinkStartsEvenIfTheCleanUpCannotRun() {
        when(stock.getPodsWithLabels(Map.of())).thenReturn(List.of(OURS));
        doThrow(new KubernetesClientException("forbidden"), new NoSuchMethodError())
                .when(cleanUp)
                .run();

        assertThat(guarded.getPodsWithLabels(Map.of())).isEmpty();
        assertThat(guarded.getPodsWithLabels(Map.of())).isEmpty();
    }

    @Test
    void flinksOwnFailuresReachItUnchanged() {
        KubernetesClientException failure = new KubernetesClientException("timed out");
        when(stock.getPodsWithLabels(Map.of())).thenThrow(failure);

        assertThatThrownBy(() -> guarded.getPodsWithLabels(Map.of())).isSameAs(failure);
    }

    private static KubernetesPod pod(Map<String, String> labels) {
        return new KubernetesPod(
                new PodBuilder().withNewMetadata().withLabels(labels).endMetadata().build());
    }
}
