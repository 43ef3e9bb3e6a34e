package dev.flinkpool.cache;

import static java.util.stream.Collectors.toSet;

import dev.flinkpool.config.CacheSettings;
import dev.flinkpool.pod.ModelJson;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Volume;

/** The datasets of one pod. A pod and its template give the same answer. */
final class PodDatasets {
    private static final Pattern SCHED_LABEL = Pattern.compile("fluid\\.io/dataset\\.(.+)\\.sched");
    private static final String GRANT = "apply pool/rbac/cache.yaml";

    private final Map<String, Cache> caches = new LinkedHashMap<>();
    private final Set<String> requiredNames = new TreeSet<>();
    private final Consumer<String> log;
    private boolean certain = true;

    /**
     * @throws IllegalConfigurationException if a label requires a dataset that the pod does not
     *     have, or a dataset's node label cannot be worked out
     */
    PodDatasets(
            Map<String, String> labels,
            PodSpec pod,
            CacheSettings settings,
            Function<String, Optional<Finding>> findings,
            Consumer<String> log) {
        this.log = log;
        labels.forEach(
                (key, value) -> {
                    Matcher label = SCHED_LABEL.matcher(key);
                    if (label.matches() && value.equals("required")) {
                        requiredNames.add(label.group(1));
                    }
                });
        Set<String> names = new TreeSet<>(claimsOf(pod));
        names.addAll(settings.datasets());
        for (String name : names) {
            findings.apply(name)
                    .ifPresent(found -> consider(name, found, settings.datasets().contains(name)));
        }
        for (String name : requiredNames) {
            if (!caches.containsKey(name)
                    && caches.values().stream().noneMatch(cache -> cache.name().equals(name))) {
                throw new IllegalConfigurationException(
                        String.format(
                                "The TaskManager pod has the label fluid.io/dataset.%1$s.sched=required,"
                                        + " but dataset '%1$s' is neither mounted nor listed. Mount"
                                        + " its Fluid claim, add it to %2$s, or remove the label.",
                                name, CacheSettings.DATASETS_KEY));
            }
        }
    }

    static Set<String> claimsOf(PodSpec pod) {
        return ModelJson.orEmpty(pod.getVolumes()).stream()
                .map(PodDatasets::claimOf)
                .filter(name -> !name.isEmpty())
                .collect(toSet());
    }

    /** Empty if the volume is not a claim. */
    static String claimOf(Volume volume) {
        return volume.getPersistentVolumeClaim() == null
                        || volume.getPersistentVolumeClaim().getClaimName() == null
                ? ""
                : volume.getPersistentVolumeClaim().getClaimName();
    }

    /** By the name of the claim, or the name that is listed. */
    Map<String, Cache> caches() {
        return caches;
    }

    boolean isRequired(String name, Cache cache) {
        return requiredNames.contains(name) || requiredNames.contains(cache.name());
    }

    /** False if the pod mounts a claim that may or may not be a dataset's. */
    boolean isCertain() {
        return certain;
    }

    private void consider(String name, Finding finding, boolean listed) {
        Finding.Kind kind = finding.kind();
        if (kind == Finding.Kind.PLAIN_CLAIM && !listed) {
            return;
        }
        if (kind == Finding.Kind.DATASET || listed || requiredNames.contains(name)) {
            caches.put(name, finding.cache().orElseThrow(() -> unknownKey(name)));
            if (finding.declarationHidden()) {
                log.accept(
                        String.format(
                                "There is no right to read Dataset '%s', so the affinity that it"
                                        + " declares is not used. To use it, %s.",
                                name, GRANT));
            }
            return;
        }
        certain = false;
        boolean forbidden = kind == Finding.Kind.FORBIDDEN;
        log.accept(
                String.format(
                        "Claim '%s' %s, so it is not taken for a Fluid dataset. If it is one, add"
                                + " it to %s%s.",
                        name,
                        forbidden ? "may not be read" : "does not exist",
                        CacheSettings.DATASETS_KEY,
                        forbidden ? " or " + GRANT : ""));
    }

    private static IllegalConfigurationException unknownKey(String name) {
        return new IllegalConfigurationException(
                String.format(
                        "Dataset '%s' has so long a name that Fluid labels its nodes with the"
                                + " Dataset's UID, and that could not be read. Create the Dataset"
                                + " first and %s, or give the label in %s.",
                        name, GRANT, CacheSettings.NODE_SELECTOR_KEY));
    }
}
