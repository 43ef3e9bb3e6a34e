package dev.flinkpool.cli.input;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.kubernetes.shaded.com.fasterxml.jackson.databind.JsonNode;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Container;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Pod;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.PodSpec;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.Quantity;
import org.apache.flink.kubernetes.shaded.io.fabric8.kubernetes.api.model.ResourceRequirements;
import org.apache.flink.kubernetes.utils.Constants;

/**
 * A component's {@code resources}, or else its older {@code resource}. The operator turns CPU and
 * memory into Flink's keys, and puts the rest on the main container.
 */
final class OperatorResources {
    private static final String CPU = "cpu";
    private static final String MEMORY = "memory";

    private final YamlFile file;
    private final String component;
    private final Map<String, String> requests = new HashMap<>();
    private final Map<String, String> limits = new HashMap<>();

    OperatorResources(YamlFile file, String component, JsonNode spec) {
        this.file = file;
        this.component = component;
        copy(spec.at("/resources/requests"), requests);
        copy(spec.at("/resources/limits"), limits);
        if (requests.isEmpty() && limits.isEmpty()) {
            copy(spec.path("resource"), requests);
            String storage = requests.get("ephemeralStorage");
            requests.keySet().retainAll(List.of(CPU, MEMORY));
            if (storage != null) {
                List.of(requests, limits).forEach(map -> map.put("ephemeral-storage", storage));
            }
        }
    }

    private static void copy(JsonNode amounts, Map<String, String> into) {
        amounts.fieldNames().forEachRemaining(name -> into.put(name, amounts.get(name).asText("")));
        into.values().removeIf(String::isBlank);
    }

    void configureTaskManager(Configuration keys) {
        wanted(CPU)
                .ifPresent(cpu -> keys.set(KubernetesConfigOptions.TASK_MANAGER_CPU, amount(cpu)));
        wanted(MEMORY)
                .ifPresent(size -> keys.set(TaskManagerOptions.TOTAL_PROCESS_MEMORY, memory(size)));
        setFactor(CPU, KubernetesConfigOptions.TASK_MANAGER_CPU_LIMIT_FACTOR, keys);
        setFactor(MEMORY, KubernetesConfigOptions.TASK_MANAGER_MEMORY_LIMIT_FACTOR, keys);
    }

    Optional<Pod> addTo(Optional<Pod> template) {
        Map<String, Quantity> otherRequests = others(requests);
        Map<String, Quantity> otherLimits = others(limits);
        if (otherRequests.isEmpty() && otherLimits.isEmpty()) {
            return template;
        }
        Pod pod = template.orElseGet(Pod::new);
        Container main = mainContainerOf(pod);
        if (main.getResources() == null) {
            main.setResources(new ResourceRequirements());
        }
        main.getResources().getRequests().putAll(otherRequests);
        main.getResources().getLimits().putAll(otherLimits);
        return Optional.of(pod);
    }

    private static Container mainContainerOf(Pod pod) {
        if (pod.getSpec() == null) {
            pod.setSpec(new PodSpec());
        }
        for (Container container : pod.getSpec().getContainers()) {
            if (Constants.MAIN_CONTAINER_NAME.equals(container.getName())) {
                return container;
            }
        }
        Container main = new Container();
        main.setName(Constants.MAIN_CONTAINER_NAME);
        pod.getSpec().getContainers().add(main);
        return main;
    }

    private Optional<String> wanted(String name) {
        return Optional.ofNullable(requests.getOrDefault(name, limits.get(name)));
    }

    private void setFactor(String name, ConfigOption<Double> factor, Configuration keys) {
        String request = requests.get(name);
        String limit = limits.get(name);
        if (request != null && limit != null && amount(request) > 0) {
            keys.set(factor, amount(limit) / amount(request));
        }
    }

    /** Flink's spelling comes first, so 2g is binary, and 1.5g, which Flink refuses, is decimal. */
    private MemorySize memory(String size) {
        try {
            return MemorySize.parse(size);
        } catch (IllegalArgumentException notFlinks) {
            String upper = size.toUpperCase(Locale.ROOT).replaceAll("\\s|B$", "");
            return new MemorySize((long) amount(upper.replace('I', 'i')));
        }
    }

    private double amount(String quantity) {
        try {
            return Quantity.parse(quantity).getNumericalAmount().doubleValue();
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw file.fault(
                    String.format(
                            "The resources of %s have the amount '%s'. Write it like 0.5, 500m or 2Gi.",
                            component, quantity));
        }
    }

    private static Map<String, Quantity> others(Map<String, String> amounts) {
        Map<String, Quantity> others = new HashMap<>();
        amounts.forEach((name, amount) -> others.put(name, Quantity.parse(amount)));
        others.keySet().removeAll(List.of(CPU, MEMORY));
        return others;
    }
}
