package dev.flinkpool.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpool.config.NodePool;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class SharesTest {
    @Provide
    Arbitrary<List<NodePool>> pools() {
        Arbitrary<Integer> room =
                Arbitraries.oneOf(
                        Arbitraries.integers().between(0, 12), Arbitraries.just(1_000_000));
        Arbitrary<Integer> weight =
                Arbitraries.oneOf(Arbitraries.just(0), Arbitraries.integers().between(1, 9));
        return Combinators.combine(Arbitraries.integers().between(0, 4), room, weight)
                .as((min, more, share) -> List.of(min, more, share))
                .list()
                .ofMinSize(1)
                .ofMaxSize(6)
                .map(
                        shares ->
                                IntStream.range(0, shares.size())
                                        .mapToObj(i -> pool(i, shares.get(i)))
                                        .toList());
    }

    @Property
    void allDemandIsPlacedUpToTheMaxima(
            @ForAll("pools") List<NodePool> pools, @ForAll @IntRange(max = 60) int demand) {
        Map<String, Integer> counts = place(pools, demand);

        assertThat(total(counts))
                .isEqualTo(Math.min(demand, pools.stream().mapToInt(NodePool::max).sum()));
        assertThat(pools).allMatch(pool -> count(counts, pool) <= pool.max());
    }

    @Property
    void noPoolPassesItsMinWhileAnotherIsShortOfIts(
            @ForAll("pools") List<NodePool> pools, @ForAll @IntRange(max = 60) int demand) {
        Map<String, Integer> counts = place(pools, demand);

        int towardsMinima =
                pools.stream().mapToInt(pool -> Math.min(count(counts, pool), pool.min())).sum();
        assertThat(towardsMinima)
                .isEqualTo(Math.min(demand, pools.stream().mapToInt(NodePool::min).sum()));
    }

    @Property
    void movingOneWorkerCannotBringTwoPoolsCloserToTheirWeights(
            @ForAll("pools") List<NodePool> pools, @ForAll @IntRange(max = 60) int demand) {
        Map<String, Integer> counts = place(pools, demand);

        for (NodePool from : pools) {
            for (NodePool to : pools) {
                int given = count(counts, from) - from.min();
                int got = count(counts, to) - to.min();
                if (given > 0 && count(counts, to) < to.max()) {
                    int skew = given * to.weight() - got * from.weight();
                    assertThat(2 * skew).isLessThanOrEqualTo(from.weight() + to.weight());
                    assertThat(from.weight() == 0 && to.weight() > 0).isFalse();
                }
            }
        }
    }

    @Property
    void withoutWeightsAPoolGrowsOnlyOnceTheEarlierOnesAreFull(
            @ForAll("pools") List<NodePool> weighted, @ForAll @IntRange(max = 60) int demand) {
        List<NodePool> pools =
                weighted.stream()
                        .map(
                                pool ->
                                        NodePool.named(pool.name())
                                                .min(pool.min())
                                                .max(pool.max())
                                                .build())
                        .toList();

        Map<String, Integer> counts = place(pools, demand);

        assertThat(pools.stream().dropWhile(pool -> count(counts, pool) == pool.max()).skip(1))
                .allMatch(pool -> count(counts, pool) <= pool.min());
    }

    /**
     * With rounded quotas, one more worker can cost some pool one. That would be a needless move.
     */
    @Property
    void theSharesOfALargerDemandContainThoseOfASmallerOne(
            @ForAll("pools") List<NodePool> pools,
            @ForAll @IntRange(max = 60) int demand,
            @ForAll @IntRange(max = 10) int more) {
        Map<String, Integer> before = place(pools, demand);

        Map<String, Integer> after = place(pools, demand + more);

        assertThat(pools).allMatch(pool -> count(after, pool) >= count(before, pool));
    }

    /** Releases, spill-over and edits leave counts that the present settings would never give. */
    @Property
    void fromAnyCountsAWorkerGoesToAnOpenPoolAndToOneBelowItsMinFirst(
            @ForAll("pools") List<NodePool> pools,
            @ForAll @Size(6) List<@IntRange(max = 10) Integer> present,
            @ForAll @Size(max = 3) Set<@IntRange(max = 5) Integer> shunned) {
        Map<String, Integer> counts = new HashMap<>();
        IntStream.range(0, pools.size()).forEach(i -> counts.put("p" + i, present.get(i)));
        Set<String> excluded = shunned.stream().map(i -> "p" + i).collect(Collectors.toSet());
        List<NodePool> open =
                pools.stream()
                        .filter(
                                pool ->
                                        count(counts, pool) < pool.max()
                                                && !excluded.contains(pool.name()))
                        .toList();
        List<NodePool> belowMin =
                open.stream().filter(pool -> count(counts, pool) < pool.min()).toList();

        Optional<NodePool> next = Shares.next(pools, counts, excluded);

        assertThat(next.isPresent()).isEqualTo(!open.isEmpty());
        next.ifPresent(pool -> assertThat(pool).isIn(belowMin.isEmpty() ? open : belowMin));
    }

    @Example
    void weightsShareWhatIsLeftAfterTheMinima() {
        List<NodePool> pools =
                List.of(
                        NodePool.named("on-demand").min(2).weight(1).build(),
                        NodePool.named("spot").weight(3).build());

        assertThat(place(pools, 10)).isEqualTo(Map.of("on-demand", 4, "spot", 6));
    }

    private static NodePool pool(int index, List<Integer> minRoomWeight) {
        int min = minRoomWeight.get(0);
        return NodePool.named("p" + index)
                .min(min)
                .max(min + minRoomWeight.get(1))
                .weight(minRoomWeight.get(2))
                .build();
    }

    private static Map<String, Integer> place(List<NodePool> pools, int workers) {
        Map<String, Integer> counts = new HashMap<>();
        for (int i = 0; i < workers; i++) {
            Shares.next(pools, counts, Set.of())
                    .ifPresent(pool -> counts.merge(pool.name(), 1, Integer::sum));
        }
        return counts;
    }

    private static int count(Map<String, Integer> counts, NodePool pool) {
        return counts.getOrDefault(pool.name(), 0);
    }

    private static int total(Map<String, Integer> counts) {
        return counts.values().stream().mapToInt(Integer::intValue).sum();
    }
}
