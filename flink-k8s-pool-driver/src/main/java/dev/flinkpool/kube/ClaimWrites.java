package dev.flinkpool.kube;

import dev.flinkpool.plan.PodView;
import dev.flinkpool.pod.LocalVolume;
import dev.flinkpool.pod.Marks;
import java.net.HttpURLConnection;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.DeleteOptions;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.HasMetadata;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.client.KubernetesClientException;

/** Deletes a volume claim, but only one that a StatefulSet of this cluster has made. It blocks. */
final class ClaimWrites {
    private ClaimWrites() {}

    /** Kubernetes keeps the claim for as long as a pod on a node uses it. */
    static boolean discard(KubeApi api, PodView pod, String ownerUid) {
        String name = LocalVolume.claimName(pod.name());
        HasMetadata claim = api.client().persistentVolumeClaims().withName(name).get();
        if (claim == null) {
            return true;
        }
        if (!Metadata.label(claim, Marks.OWNER_LABEL).equals(ownerUid)) {
            throw new KubernetesClientException(
                    "The claim " + name + " was not made for this cluster, so it is left alone.",
                    HttpURLConnection.HTTP_FORBIDDEN,
                    null);
        }
        String collection =
                "api/v1/namespaces/" + api.client().getNamespace() + "/persistentvolumeclaims";
        api.delete(
                collection,
                name,
                claim.getMetadata().getUid(),
                Metadata.version(claim),
                new DeleteOptions());
        return true;
    }
}
