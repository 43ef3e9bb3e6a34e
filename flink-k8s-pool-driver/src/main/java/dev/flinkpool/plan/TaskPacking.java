package dev.flinkpool.plan;

import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Lays a rescaled job's tasks out: on the fewest TaskManagers, of those on the ones that are most
 * likely to stay, and then where most of their state is.
 */
public final class TaskPacking {
    private final Map<PodId, List<Slot>> slotsByTaskManager = new LinkedHashMap<>();
    private final Map<Set<String>, Map<Slot, Long>> groups;
    private final Map<PodId, Map<Set<String>, Long>> held = new HashMap<>();
    private final Function<PodId, Standing> standings;

    private TaskPacking(
            Collection<Slot> slots,
            Map<Set<String>, Map<Slot, Long>> groups,
            Function<PodId, Standing> standings) {
        this.groups = groups;
        this.standings = standings;
        List<Slot> staying =
                slots.stream()
                        .filter(slot -> !standings.apply(slot.taskManager()).leaving())
                        .collect(toList());
        for (Slot slot : staying.size() >= groups.size() ? staying : slots) {
            slotsByTaskManager
                    .computeIfAbsent(slot.taskManager(), first -> new ArrayList<>())
                    .add(slot);
        }
        groups.forEach(
                (group, sources) ->
                        sources.forEach(
                                (slot, bytes) ->
                                        held.computeIfAbsent(
                                                        slot.taskManager(),
                                                        first -> new LinkedHashMap<>())
                                                .merge(group, bytes, Long::sum)));
    }

    /**
     * Returns the group of each slot that gets one, by the slot's id.
     *
     * @param slots at least as many as there are groups
     * @param groups the tasks that will share a slot, with how much of their state each slot has
     *     now
     */
    public static Map<String, Set<String>> of(
            Collection<Slot> slots,
            Map<Set<String>, Map<Slot, Long>> groups,
            Function<PodId, Standing> standings) {
        TaskPacking packing = new TaskPacking(slots, groups, standings);
        return packing.fill(packing.choose());
    }

    private List<PodId> choose() {
        List<PodId> left = new ArrayList<>(slotsByTaskManager.keySet());
        left.sort(Comparator.comparingInt(this::size).reversed());
        int count = 0;
        for (int room = 0; room < groups.size(); count++) {
            room += size(left.get(count));
        }

        List<PodId> chosen = new ArrayList<>();
        Set<Set<String>> claimed = new HashSet<>();
        for (int lacking = groups.size(); chosen.size() < count; ) {
            // What the largest ones leave for this one to bring.
            int least =
                    lacking
                            - left.subList(0, count - chosen.size() - 1).stream()
                                    .mapToInt(this::size)
                                    .sum();
            List<PodId> fitting = left.stream().filter(one -> size(one) >= least).collect(toList());
            Standing best = Collections.min(fitting.stream().map(standings).collect(toList()));
            PodId next =
                    fitting.stream()
                            .filter(one -> standings.apply(one).compareTo(best) == 0)
                            .max(
                                    Comparator.comparingLong(
                                            one ->
                                                    bestFor(one, claimed)
                                                            .mapToLong(Map.Entry::getValue)
                                                            .sum()))
                            .orElseThrow();
            claimed.addAll(bestFor(next, claimed).map(Map.Entry::getKey).collect(toList()));
            left.remove(next);
            chosen.add(next);
            lacking -= size(next);
        }
        return chosen;
    }

    private Stream<Map.Entry<Set<String>, Long>> bestFor(
            PodId taskManager, Set<Set<String>> claimed) {
        return held.getOrDefault(taskManager, Map.of()).entrySet().stream()
                .filter(group -> !claimed.contains(group.getKey()))
                .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
                .limit(size(taskManager));
    }

    /**
     * State on the same TaskManager needs no download, and state in the same slot not even a link.
     */
    private Map<String, Set<String>> fill(List<PodId> chosen) {
        List<Match> matches = new ArrayList<>();
        List<Slot> slots = new ArrayList<>();
        for (PodId taskManager : chosen) {
            for (Slot slot : slotsOn(taskManager)) {
                slots.add(slot);
                held.getOrDefault(taskManager, Map.of())
                        .forEach(
                                (group, bytes) ->
                                        matches.add(
                                                new Match(
                                                        slot,
                                                        group,
                                                        bytes
                                                                + groups.getOrDefault(
                                                                                group, Map.of())
                                                                        .getOrDefault(slot, 0L))));
            }
        }
        matches.sort(Comparator.comparingLong(match -> -match.weight));

        Map<String, Set<String>> placed = new HashMap<>();
        Set<Set<String>> homeless = new LinkedHashSet<>(groups.keySet());
        for (Match match : matches) {
            if (!placed.containsKey(match.slot.id()) && homeless.remove(match.group)) {
                placed.put(match.slot.id(), match.group);
            }
        }
        Iterator<Slot> free =
                slots.stream()
                        .filter(slot -> !placed.containsKey(slot.id()))
                        .collect(toList())
                        .iterator();
        homeless.forEach(group -> placed.put(free.next().id(), group));
        return placed;
    }

    private List<Slot> slotsOn(PodId taskManager) {
        return slotsByTaskManager.getOrDefault(taskManager, List.of());
    }

    private int size(PodId taskManager) {
        return slotsOn(taskManager).size();
    }

    private static final class Match {
        final Slot slot;
        final Set<String> group;
        final long weight;

        Match(Slot slot, Set<String> group, long weight) {
            this.slot = slot;
            this.group = group;
            this.weight = weight;
        }
    }
}
