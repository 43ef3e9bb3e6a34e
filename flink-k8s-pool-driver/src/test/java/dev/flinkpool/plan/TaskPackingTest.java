package dev.flinkpool.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TaskPackingTest {
    private static final int KEY_GROUPS = 120;

    private final List<Slot> slots = new ArrayList<>();
    private final Map<String, Standing> standings = new HashMap<>();

    @Test
    void sixToThreeOnTwoSlotsEachLeavesTwoTaskManagers() {
        add(2, 2, 2);

        assertThat(Set.copyOf(hosts(6, 3))).hasSize(2);
    }

    @Test
    void eachTaskGoesToWhereMostOfItsStateIs() {
        add(1, 1, 1, 1);

        assertThat(hosts(4, 2))
                .satisfiesExactly(
                        lower -> assertThat(lower).isIn("0", "1"),
                        upper -> assertThat(upper).isIn("2", "3"));
        List<String> grown = hosts(3, 4);
        assertThat(List.of(grown.get(0), grown.get(3))).containsExactly("0", "2");
        assertThat(hosts(4, 4)).containsExactly("0", "1", "2", "3");
    }

    static Stream<Standing> likelyToGo() {
        Supplier<Standing.Builder> usual = () -> usual().toBuilder();
        return Stream.of(
                        usual.get().leaving(true),
                        usual.get().draining(true),
                        usual.get().shared(false),
                        usual.get().pool(1),
                        usual.get().affinity(0),
                        usual.get().neighbours(0),
                        usual.get().node("z"))
                .map(Standing.Builder::build);
    }

    @ParameterizedTest
    @MethodSource("likelyToGo")
    void thoseWhoseNodesAreLikelyToGoAreGivenUpWhateverTheyHold(Standing worse) {
        add(1, 1, 1, 1);
        standings.putAll(Map.of("0", worse, "1", worse));

        assertThat(hosts(4, 2)).containsExactlyInAnyOrder("2", "3");
    }

    @Test
    void aLeaverIsUsedOnlyIfTheOthersHaveTooFewSlots() {
        add(2, 1, 1);
        standings.put("0", usual().toBuilder().leaving(true).build());

        assertThat(hosts(4, 2)).containsExactlyInAnyOrder("1", "2");
        assertThat(hosts(4, 3)).contains("0");
    }

    @Test
    void everyGroupGetsASlotOnTheFewestTaskManagers() {
        for (int seed = 0; seed < 500; seed++) {
            Random random = new Random(seed);
            slots.clear();
            int[] sizes = random.ints(random.nextInt(1, 8), 1, 5).toArray();
            add(sizes);
            for (int number = 0; number < sizes.length; number++) {
                standings.put("" + number, usual().toBuilder().pool(random.nextInt(3)).build());
            }
            int wanted = random.nextInt(slots.size()) + 1;
            int fewest =
                    IntStream.range(0, 1 << sizes.length)
                            .filter(
                                    set ->
                                            IntStream.range(0, sizes.length)
                                                            .map(i -> (set >> i & 1) * sizes[i])
                                                            .sum()
                                                    >= wanted)
                            .map(Integer::bitCount)
                            .min()
                            .orElseThrow();

            List<String> hosts = hosts(random.nextInt(slots.size()) + 1, wanted);

            assertThat(hosts).as("seed %d", seed).hasSize(wanted);
            assertThat(Set.copyOf(hosts)).as("seed %d", seed).hasSize(fewest);
        }
    }

    private static Standing usual() {
        return Standing.PLAIN.toBuilder().shared(true).affinity(50).neighbours(1).node("a").build();
    }

    private void add(int... sizes) {
        for (int number = 0; number < sizes.length; number++) {
            for (int slot = 0; slot < sizes[number]; slot++) {
                slots.add(Slot.of("" + slots.size(), PodId.of("" + number, ""), Set.of()));
            }
        }
    }

    /** Each new subtask's TaskManager. The old ones are in the first slots. */
    private List<String> hosts(int before, int after) {
        Map<Set<String>, Map<Slot, Long>> groups = new LinkedHashMap<>();
        for (int keyGroup = 0; keyGroup < KEY_GROUPS; keyGroup++) {
            groups.computeIfAbsent(
                            Set.of("" + keyGroup * after / KEY_GROUPS), first -> new HashMap<>())
                    .merge(slots.get(keyGroup * before / KEY_GROUPS), 1L, Long::sum);
        }
        Map<Integer, String> hosts = new TreeMap<>();
        TaskPacking.of(slots, groups, id -> standings.getOrDefault(id.name(), usual()))
                .forEach(
                        (slot, group) ->
                                hosts.put(
                                        Integer.valueOf(group.iterator().next()),
                                        slots.get(Integer.parseInt(slot)).taskManager().name()));
        return List.copyOf(hosts.values());
    }
}
