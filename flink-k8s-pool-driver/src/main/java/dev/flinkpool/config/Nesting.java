package dev.flinkpool.config;

import java.io.ByteArrayInputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.api.LoadSettings;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.common.Anchor;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.events.AliasEvent;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.events.Event;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.events.ScalarEvent;
import org.apache.flink.kubernetes.shaded.org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/**
 * Measures YAML or JSON before a parser builds it, since those recurse once for each level. It
 * reads a flat stream of events, and stops at the limit. An alias counts as what it stands for.
 */
public final class Nesting {
    private final int limit;
    private final Deque<Level> open = new ArrayDeque<>();
    private final Map<Anchor, Integer> heights = new HashMap<>();

    private Nesting(int limit) {
        this.limit = limit;
    }

    /** What to write instead, if lists and maps are nested more than {@code limit} deep. */
    public static Optional<String> fault(byte[] yaml, int limit) {
        Nesting nesting = new Nesting(limit);
        try {
            Parse parser = new Parse(LoadSettings.builder().build());
            for (Event event : parser.parseInputStream(new ByteArrayInputStream(yaml))) {
                if (nesting.depthAfter(event) > limit) {
                    return Optional.of(
                            "Use fewer aliases or less nesting: the limit is "
                                    + limit
                                    + " levels.");
                }
            }
            return Optional.empty();
        } catch (YamlEngineException notYaml) {
            // The caller's parser stops at the same place, and says why.
            return Optional.empty();
        }
    }

    private int depthAfter(Event event) {
        int height = 0;
        if (event instanceof CollectionStartEvent) {
            Level level = new Level(((CollectionStartEvent) event).getAnchor());
            // An alias inside its own anchor has no end.
            level.anchor.ifPresent(anchor -> heights.put(anchor, limit));
            open.push(level);
        } else if (event instanceof CollectionEndEvent) {
            Level level = open.pop();
            height = level.tallestChild + 1;
            level.anchor.ifPresent(anchor -> heights.put(anchor, level.tallestChild + 1));
        } else if (event instanceof AliasEvent) {
            height = heights.getOrDefault(((AliasEvent) event).getAlias(), 0);
        } else if (event instanceof ScalarEvent) {
            ((ScalarEvent) event).getAnchor().ifPresent(heights::remove);
        }
        Level parent = open.peek();
        if (parent != null) {
            parent.tallestChild = Math.max(parent.tallestChild, height);
        }
        return open.size() + height;
    }

    private static final class Level {
        final Optional<Anchor> anchor;
        int tallestChild;

        Level(Optional<Anchor> anchor) {
            this.anchor = anchor;
        }
    }
}
