package dev.flinkpool.cache;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import dev.flinkpool.config.CacheProfile;
import dev.flinkpool.config.CacheSettings;
import dev.flinkpool.config.LabelRule;
import dev.flinkpool.pod.Marks;
import dev.flinkpool.pod.ModelJson;
import dev.flinkpool.pod.NodeRules;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.VolumeMount;

/**
 * Does what cannot wait for admission. It must see the template before any node rule of ours is in
 * it, to tell which rules are the user's.
 */
final class CacheTemplate {
    private static final List<String> WEBHOOK_LABELS =
            List.of("fuse.serverful.fluid.io/inject", "serverless.fluid.io/inject");
    private static final LabelRule HOLDS_NO_CACHE =
            LabelRule.ifValid("fluid.io/dataset-num", "DoesNotExist", List.of()).orElseThrow();
    private static final int SPARING_WEIGHT = 100;

    private final CacheSettings settings;
    private final CacheProfile profile;
    private final Findings findings;
    private final Consumer<String> log;

    CacheTemplate(
            CacheSettings settings, CacheProfile profile, Findings findings, Consumer<String> log) {
        this.settings = settings;
        this.profile = profile;
        this.findings = findings;
        this.log = log;
    }

    static boolean isForWebhook(Map<String, String> labels) {
        return WEBHOOK_LABELS.stream().anyMatch(key -> "true".equals(labels.get(key)));
    }

    void decorate(PodTemplateSpec template) {
        Map<String, String> labels = template.getMetadata().getLabels();
        PodSpec pod = template.getSpec();
        if (isForWebhook(labels)) {
            log.accept(
                    "The TaskManager pod is labelled for Fluid's webhook, so cache affinity is"
                            + " left to the webhook.");
            if (!PodDatasets.claimsOf(pod).isEmpty()) {
                labels.put(Marks.FOLLOWS_LABEL, Marks.FOLLOWS_CACHE);
            }
            return;
        }
        PodDatasets datasets =
                new PodDatasets(
                        labels, pod, settings, name -> Optional.of(findings.first(name)), log);
        if (datasets.caches().isEmpty() && settings.nodeSelector().isEmpty()) {
            if (profile.sparesCacheNodes() && datasets.isCertain()) {
                NodeRules.prefer(pod, SPARING_WEIGHT, List.of(HOLDS_NO_CACHE));
            }
            return;
        }
        if (profile.propagatesMounts()) {
            propagateMounts(pod, datasets.caches().keySet());
        }
        Set<String> usersTiers =
                NodeRules.keysUsed(pod).stream()
                        .filter(profile::hasTier)
                        .collect(toCollection(TreeSet::new));
        if (!usersTiers.isEmpty()) {
            log.accept(
                    "The TaskManager pod has its own node selector or affinity on "
                            + String.join(" and ", usersTiers)
                            + ". That wins, so no cache affinity is added.");
        } else if (hasTerms(datasets)) {
            labels.put(Marks.FOLLOWS_LABEL, Marks.FOLLOWS_CACHE);
        } else {
            log.accept("No cache tier applies to the TaskManager pod, so no affinity is added.");
        }
    }

    private boolean hasTerms(PodDatasets datasets) {
        return (!settings.nodeSelector().isEmpty() && !profile.preferred().isEmpty())
                || datasets.caches().entrySet().stream()
                        .anyMatch(
                                each ->
                                        datasets.isRequired(each.getKey(), each.getValue())
                                                ? !profile.required().isEmpty()
                                                : !profile.preferred().isEmpty());
    }

    /** Lets a container see the mount again after Fluid has restarted its FUSE process. */
    private static void propagateMounts(PodSpec pod, Set<String> claims) {
        Set<String> volumes =
                ModelJson.orEmpty(pod.getVolumes()).stream()
                        .filter(volume -> claims.contains(PodDatasets.claimOf(volume)))
                        .map(volume -> volume.getName())
                        .collect(toSet());
        for (Container container : pod.getContainers()) {
            for (VolumeMount mount : ModelJson.orEmpty(container.getVolumeMounts())) {
                if (volumes.contains(mount.getName()) && mount.getMountPropagation() == null) {
                    mount.setMountPropagation("HostToContainer");
                }
            }
        }
    }
}
