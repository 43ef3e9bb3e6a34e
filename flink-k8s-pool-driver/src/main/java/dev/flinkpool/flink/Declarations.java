package dev.flinkpool.flink;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.runtime.instance.InstanceID;
import org.apache.flink.runtime.resourcemanager.WorkerResourceSpec;
import org.apache.flink.runtime.resourcemanager.slotmanager.ResourceDeclaration;

/**
 * How many workers Flink is to keep. Told of fewer than it has, Flink releases any that it finds,
 * busy or not, and its count dips just after a loss. So the count never goes below the workers that
 * are at work or about to be, less those that Flink has named as unwanted.
 */
final class Declarations {
    private final Map<WorkerResourceSpec, ResourceDeclaration> bySpec = new HashMap<>();

    void replace(Collection<ResourceDeclaration> declarations) {
        bySpec.clear();
        declarations.forEach(declaration -> bySpec.put(declaration.getSpec(), declaration));
    }

    /** For a worker that has left and needs no replacement. */
    void lower(WorkerResourceSpec spec) {
        bySpec.computeIfPresent(
                spec, (same, old) -> withCount(old, Math.max(0, old.getNumNeeded() - 1)));
    }

    /**
     * Raises the counts, until Flink next declares its own, and returns them.
     *
     * @param kept how many workers of each spec must stay
     */
    List<ResourceDeclaration> atLeast(Map<WorkerResourceSpec, Integer> kept) {
        kept.forEach(
                (spec, count) ->
                        bySpec.merge(
                                spec,
                                new ResourceDeclaration(spec, count, List.of()),
                                (old, floor) ->
                                        withCount(old, Math.max(old.getNumNeeded(), count))));
        return List.copyOf(bySpec.values());
    }

    Set<InstanceID> unwanted() {
        return bySpec.values().stream()
                .flatMap(declaration -> declaration.getUnwantedWorkers().stream())
                .collect(Collectors.toSet());
    }

    private static ResourceDeclaration withCount(ResourceDeclaration old, int count) {
        return new ResourceDeclaration(old.getSpec(), count, old.getUnwantedWorkers());
    }
}
