package dev.flinkpool.internals;

import java.util.HashMap;
import java.util.Map;
import org.apache.flink.runtime.state.KeyGroupRange;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;

/** Those that one subtask owns. */
final class KeyGroups {
    private final int maxParallelism;
    private final KeyGroupRange range;

    KeyGroups(int maxParallelism, int parallelism, int index) {
        this.maxParallelism = maxParallelism;
        this.range =
                KeyGroupRangeAssignment.computeKeyGroupRangeForOperatorIndex(
                        maxParallelism, parallelism, index);
    }

    /**
     * How many of them each subtask owns at that parallelism, by its index. Those with none are
     * left out.
     */
    Map<Integer, Integer> sharesAmong(int parallelism) {
        Map<Integer, Integer> shares = new HashMap<>();
        for (int index = ownerOf(range.getStartKeyGroup(), parallelism);
                index <= ownerOf(range.getEndKeyGroup(), parallelism);
                index++) {
            shares.put(
                    index,
                    new KeyGroups(maxParallelism, parallelism, index)
                            .range
                            .getIntersection(range)
                            .getNumberOfKeyGroups());
        }
        return shares;
    }

    private int ownerOf(int keyGroup, int parallelism) {
        return KeyGroupRangeAssignment.computeOperatorIndexForKeyGroup(
                maxParallelism, parallelism, keyGroup);
    }
}
