package dev.flinkpool.cache;

import java.util.Collection;
import java.util.Map;

/** Where things are at this moment. Any thread may ask. */
public interface Topology {
    /** Each node's labels by its name. Empty without the right to read nodes. It may block. */
    Map<String, Map<String, String>> nodeLabels();

    /** The node of each of this cluster's TaskManagers that has one, leaving ones included. */
    Collection<String> taskManagerNodes();
}
