package dev.flinkpool.flink;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.flink.api.common.resources.ExternalResource;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.runtime.clusterframework.types.ResourceProfile;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;

/** The stored form of a TaskManager's resources. Equal specs have equal keys. */
public final class SpecKeys {
    private static final String EXTERNAL = "external.";

    private SpecKeys() {}

    public static String of(WorkerResourceSpec spec) {
        StringJoiner key = new StringJoiner(",");
        key.add("cpu=" + spec.getCpuCores().getValue().stripTrailingZeros().toPlainString());
        key.add("heap=" + spec.getTaskHeapSize().getBytes());
        key.add("off-heap=" + spec.getTaskOffHeapSize().getBytes());
        key.add("network=" + spec.getNetworkMemSize().getBytes());
        key.add("managed=" + spec.getManagedMemSize().getBytes());
        key.add("slots=" + spec.getNumSlots());
        new TreeMap<>(spec.getExtendedResources())
                .forEach(
                        (name, amount) ->
                                key.add(
                                        EXTERNAL
                                                + URLEncoder.encode(name, StandardCharsets.UTF_8)
                                                + "="
                                                + amount.getValue()
                                                        .stripTrailingZeros()
                                                        .toPlainString()));
        return key.toString();
    }

    public static WorkerResourceSpec parse(String key) {
        Map<String, String> fields = new HashMap<>();
        ResourceProfile.Builder profile = ResourceProfile.newBuilder();
        for (String field : key.split(",", -1)) {
            String name = field.substring(0, Math.max(0, field.indexOf('=')));
            String value = field.substring(field.indexOf('=') + 1);
            fields.put(name, value);
            if (name.startsWith(EXTERNAL)) {
                String resource =
                        URLDecoder.decode(
                                name.substring(EXTERNAL.length()), StandardCharsets.UTF_8);
                profile.setExtendedResource(
                        new ExternalResource(resource, Double.parseDouble(value)));
            }
        }
        Function<String, String> field =
                name ->
                        Objects.requireNonNull(
                                fields.get(name),
                                () -> "The resource spec '" + key + "' lacks " + name + ".");
        profile.setCpuCores(Double.parseDouble(field.apply("cpu")))
                .setTaskHeapMemory(MemorySize.parse(field.apply("heap")))
                .setTaskOffHeapMemory(MemorySize.parse(field.apply("off-heap")))
                .setNetworkMemory(MemorySize.parse(field.apply("network")))
                .setManagedMemory(MemorySize.parse(field.apply("managed")));
        return WorkerResourceSpec.fromTotalResourceProfile(
                profile.build(), Integer.parseInt(field.apply("slots")));
    }
}
