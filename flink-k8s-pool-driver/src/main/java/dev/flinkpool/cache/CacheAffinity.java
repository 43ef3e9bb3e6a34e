package dev.flinkpool.cache;

import dev.flinkpool.cache.ObjectReader.ForbiddenException;
import dev.flinkpool.config.CacheProfile;
import dev.flinkpool.config.CacheSettings;
import dev.flinkpool.config.PoolSettings;
import java.time.Clock;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodTemplateSpec;

/**
 * Cache affinity, as the rest of the driver sees it. For a pod with no claim, and no cache option,
 * it changes nothing and makes no API call. Safe to share between threads.
 */
public final class CacheAffinity {
    private final CacheTemplate template;
    private final CacheAdmission admission;

    /**
     * Reads Fluid's profile, if the settings name one, so it may block.
     *
     * @param log hears each message once
     * @throws org.apache.flink.configuration.IllegalConfigurationException if the profile is
     *     missing, forbidden or malformed
     */
    public CacheAffinity(
            PoolSettings settings,
            String namespace,
            ObjectReader api,
            Topology topology,
            Clock clock,
            Consumer<String> log) {
        Set<String> said = ConcurrentHashMap.newKeySet();
        Consumer<String> once =
                message -> {
                    if (said.add(message)) {
                        log.accept(message);
                    }
                };
        CacheSettings options = settings.cache();
        CacheProfile profile =
                options.profileName()
                        .map(name -> readProfile(options, name, api))
                        .orElseGet(options::profile);
        Findings findings =
                new Findings(name -> FluidLookup.find(api, namespace, name), clock, once);
        template = new CacheTemplate(options, profile, findings, once);
        admission = new CacheAdmission(settings, profile, findings, topology, once);
    }

    /**
     * Edits a pod template that has only the user's node rules so far. It blocks the first time
     * that it meets a claim, so a pool's first workload must be built off the main thread.
     */
    public void decorate(PodTemplateSpec userTemplate) {
        template.decorate(userTemplate);
    }

    /** Adds the node terms to the copy of a parked pod. It may block. */
    public void admit(Pod pod) {
        admission.apply(pod);
    }

    private static CacheProfile readProfile(CacheSettings options, String name, ObjectReader api) {
        JsonNode configMap;
        try {
            configMap =
                    api.get("/api/v1/namespaces/" + name.replace("/", "/configmaps/"))
                            .orElseThrow(
                                    () ->
                                            options.profileFault(
                                                    "There is no such ConfigMap. Fluid's is"
                                                            + " usually 'fluid-system/webhook-plugins'."));
        } catch (ForbiddenException e) {
            throw options.profileFault(
                    "The JobManager may not get that ConfigMap. Apply"
                            + " pool/rbac/cache-profile.yaml.");
        }
        JsonNode text = configMap.at("/data/pluginsProfile");
        if (text.asText().isBlank()) {
            throw options.profileFault(
                    "That ConfigMap has no pluginsProfile. Name the one of Fluid's webhook.");
        }
        return options.profile(text.asText());
    }
}
