package dev.flinkpool.pod;

import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import dev.flinkpool.config.NodePool;
import dev.flinkpool.config.PoolSettings;
import dev.flinkpool.config.Submitted;
import java.io.File;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.kubeclient.FlinkKubeClient;
import org.apache.flink.kubernetes.kubeclient.FlinkPod;
import org.apache.flink.kubernetes.kubeclient.resources.KubernetesPod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.utils.Serialization;
import org.apache.flink.kubernetes.utils.Constants;
import org.apache.flink.kubernetes.utils.KubernetesUtils;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessSpec;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessUtils;

/** Builds workloads as the driver does, from a pod template and settings. */
final class Workloads {
    final Configuration config;
    private String podTemplate = "{metadata: {}, spec: {}}";

    /** Each flag is key=value, without the common prefix. */
    Workloads(String... flags) {
        config = new Configuration();
        set("kubernetes.cluster-id", "orders");
        set("kubernetes.namespace", "streams");
        set("kubernetes.container.image.ref", "flink:2.2");
        set("kubernetes.flink.conf.dir", "/opt/flink/conf");
        set("taskmanager.memory.process.size", "1g");
        set("taskmanager.rpc.port", "6122");
        set("kubernetes.pool.workload", "replicaset");
        config.addAll(Submitted.flags(flags));
    }

    Workloads set(String key, String value) {
        config.setString(key, value);
        return this;
    }

    Workloads template(String yaml) {
        podTemplate = yaml;
        return this;
    }

    FlinkPod flinkTemplate() {
        FlinkKubeClient client = mock(FlinkKubeClient.class);
        when(client.loadPodFromTemplateFile(any())).thenReturn(new KubernetesPod(pod(podTemplate)));
        return KubernetesUtils.loadPodFromTemplateFile(
                client, new File("template.yaml"), Constants.MAIN_CONTAINER_NAME);
    }

    TaskExecutorProcessSpec spec() {
        return TaskExecutorProcessUtils.processSpecFromConfig(config);
    }

    /** The first pool's workload. */
    HasMetadata build() {
        return build(PoolSettings.parse(config).pools().get(0));
    }

    HasMetadata build(NodePool pool) {
        return new WorkloadFactory(
                        config,
                        new Configuration(),
                        flinkTemplate(),
                        PoolSettings.parse(config),
                        "owner-uid")
                .build(pool, spec(), "spec");
    }

    String name() {
        return build().getMetadata().getName();
    }

    /** The pod that the controller would make. */
    Pod parkedPod() {
        return podOf(build());
    }

    PodSpec podSpec() {
        return parkedPod().getSpec();
    }

    static Pod podOf(HasMetadata workload) {
        Pod pod = ModelJson.model(ModelJson.tree(workload).at("/spec/template"), Pod.class);
        pod.getMetadata().setUid("pod-uid");
        return pod;
    }

    static Pod pod(String yaml) {
        return Serialization.unmarshal(yaml.startsWith("{") ? "---\n" + yaml : yaml, Pod.class);
    }

    static Container main(PodSpec pod) {
        return PodDecorator.mainContainer(pod).orElseThrow();
    }
}
